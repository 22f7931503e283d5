# Blocks onto a plate, for planning times. The benchmark adds the tasks.
scene:
  objects:
    plate: {kind: plate, shape: cylinder, radius: 0.13, height: 0.01, position: [0.5, 0.2], fixed: true}
    b1: {kind: block, shape: box, size: [0.04, 0.04, 0.04], position: [0.5, -0.2]}
layout: {vary: [plate, b1], nearest: 0.42, farthest: 0.6, spread_deg: 100, gap: 0.05}
gestures:
  take: [{at: [0, 0, 0.1]}, {at: [0, 0, -0.02], gripper: close}, {at: [0, 0, 0.1]}]
  put: [{at: [0, 0, 0.1]}, {at: [0, 0, 0.001], gripper: open}, {at: [0, 0, 0.12]}]
takes:
  serving: [take b1, put plate]
