"""DmpService."""

from showhand.dmp import Dmp, fit
from showhand.rpc.convert import pack, unpack, unpack_array
from showhand.runtime.host import Host, Servicers
from showhand.v1 import dmp_pb2 as pb


def build(_: Host) -> Servicers:
    return {"DmpService": DmpServicer()}


class DmpServicer:
    def Fit(self, request: pb.FitRequest, _: object) -> pb.FitResponse:
        positions, quats = unpack_array(request, "positions"), unpack_array(request, "quats_xyzw")
        chosen = {"n_weights": request.n_weights} if request.HasField("n_weights") else {}
        dmp = fit(request.times, [] if positions is None else positions, quats, **chosen)
        return pack(pb.FitResponse, primitive=dmp)

    def Rollout(self, request: pb.RolloutRequest, _: object) -> pb.RolloutResponse:
        ends = {name: unpack_array(request, name) for name in ("start", "goal", "start_quat_xyzw", "goal_quat_xyzw")}
        return pack(pb.RolloutResponse, **vars(unpack(Dmp, request.primitive).rollout(request.times, **ends)))
