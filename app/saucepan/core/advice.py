"""The advice for a new round: which calibration and certificate cover it, which checks fail, and what to do next."""

from collections.abc import Sequence
from typing import NamedTuple

from saucepan.core.calibration import Calibration, Certificate, Source, Traffic
from saucepan.core.gate import certificate_failures, failures, falls_short
from saucepan.core.panels import Outlook
from saucepan.core.plan_progress import Progress, follow
from saucepan.core.policy import Stage, advise, debate_stage, is_out_of_reach
from saucepan.core.records import Agent, Round, Session
from saucepan.core.scores import LeaderScores
from saucepan.core.voting import Tally
from saucepan.core.warnings import RoundWarning
from saucepan.verdict import Check, Reason

# In a team where others are named, a voter that is not may be any model.
UNNAMED_MODEL = "(unnamed)"


class ScoredRound(NamedTuple):
    """A new round. A panel's has all members so far as its `agents`, and no `earlier` rounds."""

    earlier: Sequence[Round]
    agents: Sequence[Agent]
    tally: Tally
    scores: LeaderScores
    final: bool
    # Later answers could regroup its votes.
    may_regroup: bool


class Advice(NamedTuple):
    """What a round gets if its session is not audited."""

    reason: Reason
    stage: Stage[bool]
    failed: tuple[Check, ...]
    probability: float | None
    certified: bool
    evidence: dict[str, float] | None = None


def advise_round(session: Session, round: ScoredRound, warnings: list[RoundWarning]) -> Advice:
    """Return the advice in a debate, or in a panel that follows no plan."""
    settings, scores, number = session.settings, round.scores, len(session.rounds) + 1
    calibration = _fitting_calibration(session, round, warnings)
    probability = calibration.probability(scores) if calibration else None
    certificate = _certificate(session, calibration, warnings)
    certified = bool(certificate) and not _departs_from_decision(session, round.tally.leader)
    failed = failures(scores, probability, settings, certified=certified)
    uncovered = certificate_failures(settings, probability, certified=certified)
    if settings.is_panel:
        outlook = _outlook(session, round)
        stage = outlook.stage(number)
        out_of_reach = bool(failed) and stage.settled and outlook.is_out_of_reach()
        failed = (failed + uncovered) or outlook.failures()
    else:
        stage = debate_stage([*(each.tally for each in round.earlier), round.tally], settings, final=round.final)
        out_of_reach = bool(failed) and stage.settled and is_out_of_reach(scores, round.tally, settings, calibration)
        failed += uncovered
    give_up = certificate.bounds_in(number).give_up if certificate else 0.0
    unlikely = probability is not None and falls_short(probability, give_up)
    # No later round can bring a session under a certificate.
    reason = advise(stage, passed=not failed, out_of_reach=out_of_reach or bool(uncovered), unlikely=unlikely)
    evidence = calibration.effects(scores) if calibration else None
    return Advice(reason, stage, failed, probability, certified, evidence)


def advise_plan(session: Session, round: ScoredRound, progress: Progress, warnings: list[RoundWarning]) -> Advice:
    """Return the advice in a panel whose plan fits it."""
    settings, probability = session.settings, progress.probability
    certified = _certificate(session, session.calibration, warnings) is not None
    failed = failures(round.scores, probability, settings, certified=certified, weighted=certified)
    failed = (failed + certificate_failures(settings, probability, certified=certified)) or progress.failures()
    stage = _outlook(session, round).stage(len(session.rounds) + 1)
    # The plan may be over while an audit still has members to ask.
    planned = Stage(early=False, last=not progress.unasked or (stage.last and not progress.gives_up), settled=False)
    reason = advise(planned, passed=not failed, out_of_reach=False, unlikely=progress.gives_up)
    return Advice(reason, stage, failed, probability, certified)


def plan_progress(session: Session, agents: Sequence[Agent], warnings: list[RoundWarning]) -> Progress | None:
    """Return None unless the session has a plan that fits it."""
    if not (calibration := session.calibration) or not calibration.plan:
        return None
    progress = calibration.fitted_on.changed_setting(session.settings) or follow(
        calibration.plan, _certificate(session, calibration, []), agents
    )
    if isinstance(progress, str):
        warnings.append(RoundWarning("uncalibrated", None, progress))
        return None
    return progress


def traffic(rounds: Sequence[Round | ScoredRound]) -> Traffic:
    """Who took part in `rounds`."""
    agents = [agent for round in rounds for agent in round.agents]
    sources: set[Source] = {agent.entropy_source for agent in agents if agent.entropy_source}
    if any(all(agent.entropy is None for agent in round.agents) for round in rounds):
        sources.add("assumed")
    models = {agent.model for agent in agents if agent.model}
    if models and any(agent.answer and not agent.model for agent in agents):
        models.add(UNNAMED_MODEL)
    first = rounds[0]
    return Traffic(
        models=frozenset(models),
        team_sizes=frozenset(round.tally.team_size for round in rounds),
        entropy_sources=frozenset(sources),
        incomplete=len(first.agents) < first.tally.team_size or any(a.error and not a.model for a in first.agents),
    )


def _departs_from_decision(session: Session, leader: str | None) -> bool:
    """Under a target, a session that runs on, as an audit does, can accept only the answer that its decision did.

    The certificate tested a policy that ends at its decision, so it says nothing of any other.
    """
    if session.decided_round is None or session.settings.target_error is None:
        return False
    return session.decided_action != "stop" or leader != session.rounds[session.decided_round - 1].tally.leader


def _outlook(session: Session, round: ScoredRound) -> Outlook:
    last = round.final or len(session.rounds) + 1 >= session.settings.max_rounds
    predictable = not (round.may_regroup or session.calibration)
    return Outlook(session.settings, round.agents, round.tally, last=last, predictable=predictable)


def _fitting_calibration(session: Session, round: ScoredRound, warnings: list[RoundWarning]) -> Calibration | None:
    if (calibration := session.calibration) is None or calibration.plan:
        return None
    if why := calibration.mismatch(session.settings, traffic([*round.earlier, round]), round.scores):
        warnings.append(RoundWarning("uncalibrated", None, why))
        return None
    return calibration


def _certificate(session: Session, calibration: Calibration | None, warnings: list[RoundWarning]) -> Certificate | None:
    """Return the certificate that covers the round, if any. `calibration` is None unless it fits the session."""
    if session.promise_broken:
        warnings.append(RoundWarning("promise_broken"))
        return None
    if session.calibration is None and session.settings.target_error is not None:
        warnings.append(RoundWarning("uncertified"))
    certificate = calibration.certificate if calibration else None
    if certificate and (name := certificate.first_override(session.settings)):
        warnings.append(RoundWarning("uncertified", None, name))
        return None
    return certificate
