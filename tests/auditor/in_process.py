"""Runs the checks on a target that is known not to hang, with no second process and no shrinking."""

import numpy as np

import kcsearch
from kcsearch.fixtures.contract.calls import call_target
from kcsearch.fixtures.contract.plan import plan_groups, tolerated_because
from kcsearch.fixtures.contract.subject import Subject
from kcsearch.fixtures.contract.targets import load_target


def subject_of(implementation, nature=()):
    target, names = load_target(implementation, nature)
    subject = Subject(target, lambda code, example: call_target(code, example.arguments, names | example.numbers), 1)
    subject.learn_nature()
    return subject


def all_groups():
    return plan_groups(fixture.to_json() for fixture in kcsearch.corpus())


@np.errstate(all="ignore")
def first_fault(subject, groups, seed=0):
    """The name of the first fault that is not tolerated, or None."""
    for group in groups:
        for example in filter(subject.admits, map(subject.adapted, group.examples(seed))):
            for fault in group.check(subject, example):
                if not tolerated_because(fault):
                    return fault.name(example)
    return None
