"""A problem as PDDL that needs only STRIPS and types, so that any planner reads it. docs/planning.md describes it."""

from showhand.model.errors import InvalidInput
from showhand.model.pddl import Pddl
from showhand.planning.pddl._domain import domain_text, schemas_of
from showhand.planning.pddl._task import Task
from showhand.planning.pddl._words import Words
from showhand.planning.problem import Problem


def as_pddl(problem: Problem) -> Pddl:
    if not problem.skills:
        raise InvalidInput(f"no skill has been learned with a {problem.scene.tool.kind}, so there is nothing to write")
    words = Words((thing.name for thing in problem.scene.objects), problem.scene.materials)
    schemas = [schema for skill in problem.skills for schema in schemas_of(skill, problem, words)]
    task = Task(problem, schemas, words).text()  # first, as it may name predicates that no skill does
    return Pddl(domain_text(schemas, words), task)
