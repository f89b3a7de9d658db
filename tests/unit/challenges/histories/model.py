"""The documented rules and review for one board, in plain Python. A `may_` method says whether a step is allowed."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Team:
    members: set
    id: int = 0
    spent: set = field(default_factory=set)  # the submissions that count against its quotas
    invited: set = field(default_factory=set)
    granted: int = 0
    banned: bool = False
    banned_with: list = field(default_factory=list)  # its members' earlier teams
    merged_into: "Team | None" = None
    last_member: str = ""  # once it has merged
    extended: bool = False  # while its extension runs


@dataclass(eq=False)
class Submission:
    id: int
    team: Team
    content: int
    day: int
    uses_grant: bool = False
    chosen: bool = False
    disqualified: bool = False
    fixes: "Submission | None" = None
    decisions: dict = field(default_factory=dict)  # by objection; None while it is open
    signed_off: bool = False


@dataclass
class Model:
    scores: list  # by track version, content and split
    per_day: int
    per_round: int
    final_picks: int
    finalists: int | None
    team_size: int
    carries: bool  # into a next round, which stays open
    version: int = 0
    day: int = 0
    closed: bool = False  # The round's own deadline has passed.
    reviewing: bool = False
    revealed: bool = False
    teams: list = field(default_factory=list)
    submissions: list = field(default_factory=list)
    entries: list = field(default_factory=list)  # of the review, without their fixes
    displaced: list = field(default_factory=list)  # entries that stood in for a submission since reinstated
    carried: dict = field(default_factory=dict)  # by submission: the team that has its copy in the next round
    withdrawn: set = field(default_factory=set)  # those of them that are no longer picks
    traces: dict = field(default_factory=dict)  # by person: the teams in which an account of theirs was deleted

    def team_of(self, person):
        return next((team for team in self.teams if person in team.members), None)

    def is_closed_for(self, team):
        return self.closed and not team.extended

    @property
    def ended(self):
        return self.closed and not any(team.extended for team in self.teams)

    def may_extend(self, team):
        return not team.merged_into and not self.reviewing and not self.revealed

    def teams_of(self, person):
        own = self.team_of(person)
        return [own, *(team for team in self.teams if team.last_member == person)] if own else []

    def may_join(self, person):
        own = self.team_of(person)
        return not any(team.banned for team in ([own] if own else self.traces.get(person, [])))

    def team_to_be(self, person):
        inherited = (team.spent for team in self.traces.get(person, []))
        return self.team_of(person) or Team({person}, spent=set().union(*inherited))

    def join(self, person):
        if (team := self.team_to_be(person)) not in self.teams:
            self.teams.append(team)
        return team

    def may_invite(self, person, invitee):
        team = self.team_to_be(person)
        people = team.members | team.invited
        return self.may_join(person) and invitee not in people and len(people) < self.team_size

    def surplus(self, person, new):
        """The picks that they bring, and how many of those there is no room for."""
        old = self.team_to_be(person)
        brought = [] if self.is_closed_for(old) or self.is_closed_for(new) or len(old.members) > 1 else self.chosen(old)
        return brought, min(len(brought), len(brought) + len(self.chosen(new)) - self.final_picks)

    def may_accept(self, person, new):
        spent = [{one for one in team.spent if not one.uses_grant} for team in (self.team_to_be(person), new)]
        most = min(self.per_round, self.per_day * (self.day + 1))
        if self.is_closed_for(self.team_to_be(person)) != self.is_closed_for(new):
            return False
        is_within_quota = self.is_closed_for(new) or not spent[0] or len(spent[0] | spent[1]) <= most
        return self.may_join(person) and not new.banned and len(new.members) < self.team_size and is_within_quota

    def accept(self, person, new):
        old = self.join(person)
        old.members.remove(person)
        new.members.add(person)
        new.invited.remove(person)
        new.spent |= old.spent
        if not old.members:
            old.merged_into, old.last_member, old.invited = new, person, set()
            self.hand_over()
            self.carried |= {one: new for one, team in self.carried.items() if team is old}
            old.extended = False

    def successor(self, team):
        while team.merged_into:
            team = self.team_of(team.last_member) if team.last_member else team.merged_into
        return team

    def hand_over(self):
        for old in (team for team in self.teams if not self.is_closed_for(team)):
            if (new := self.successor(old)) is not old:
                new.granted, old.granted = new.granted + old.granted, 0
                for one in self.of(old):
                    one.team = new

    def reopen(self):
        """Any review is cancelled, with its fixes."""
        fixes = {one for one in self.submissions if one.fixes}
        self.submissions = [one for one in self.submissions if one not in fixes]
        for team in self.teams:
            team.spent -= fixes
        for one in self.submissions:
            one.decisions, one.signed_off = {}, False
        self.closed, self.reviewing, self.entries, self.displaced = False, False, [], []
        self.hand_over()

    def leave(self, person):
        (old := self.team_of(person)).members.remove(person)
        self.teams.append(Team({person}, spent=set(old.spent)))

    def delete_account(self, person):
        if own := self.team_of(person):
            self.traces.setdefault(person, []).append(own)
            own.members.remove(person)
            own.invited = own.invited if own.members else set()
        for team in self.teams:
            team.invited.discard(person)
            if team.last_member == person:
                team.last_member, team.merged_into = "", own

    def of(self, team):
        return [one for one in self.submissions if one.team is team]

    def left(self, team):
        """Today, in this round, and of what was granted."""
        days = [one.day for one in team.spent if not one.uses_grant]
        extra = team.granted - sum(one.uses_grant for one in self.of(team))
        return max(0, self.per_day - days.count(self.day)), max(0, self.per_round - len(days)), extra

    def may_submit(self, person):
        today, this_round, extra = self.left(team := self.team_to_be(person))
        return self.may_join(person) and not self.is_closed_for(team) and bool((today and this_round) or extra)

    def chosen(self, team):
        return [one for one in self.of(team) if one.chosen and not one.disqualified]

    def may_pick(self, submission, wanted):
        others = [one for one in self.chosen(submission.team) if one is not submission]
        has_room = not submission.disqualified and len(others) < self.final_picks
        return not self.is_closed_for(submission.team) and not submission.team.banned and (has_room or not wanted)

    def score(self, submission, split):
        return self.scores[self.version][submission.content][split]

    def best_first(self, submissions, split):
        return sorted(submissions, key=lambda one: (-self.score(one, split), one.id))

    def is_out(self, submission):
        return submission.disqualified or submission.team.banned

    def picks_among(self, submissions):
        return sorted(self.best_first(submissions, "public"), key=lambda one: not one.chosen)[: self.final_picks]

    def is_finalist(self, team):
        return any(entry.team is team for entry in self.entries)

    def picks(self, team):
        eligible = [one for one in self.of(team) if not self.is_out(one)]
        if self.is_finalist(team):
            return [one for one in eligible if self.outcome(one) == "standing"]
        return self.picks_among(eligible)

    def carry(self):
        """What was carried stays through an extension. A team gets no second copy of one file."""
        are_final = self.carries and self.ended and (self.revealed or not self.finalists)
        picks = sorted((one for team in self.teams for one in self.picks(team) if are_final), key=lambda one: one.id)
        if are_final or not self.closed:
            current = {one for one, team in self.carried.items() if not team.banned and not one.disqualified}
            self.withdrawn = (self.withdrawn - current) | current.difference(picks)
        for one in picks:
            team = self.successor(one.team)
            held = [other for other in self.carried if self.carried[other] is team and self.has_copy(other)]
            if team.members and all(one.content != other.content for other in held):
                self.carried.setdefault(one, team)

    def has_copy(self, submission):
        return submission not in self.withdrawn and not submission.disqualified

    def fix_of(self, submission):
        return next((one for one in self.submissions if one.fixes is submission), None)

    def outcome(self, submission):
        """None unless the review has it."""
        if submission in self.displaced or (submission.fixes and self.outcome(submission.fixes) != "fixed"):
            return "void"
        if not submission.fixes and submission not in self.entries:
            return None
        if "withdrawn" in submission.decisions.values():
            return "withdrawn"
        if "to-fix" in submission.decisions.values():
            return "fixed" if self.fix_of(submission) else "to-fix"
        return "standing"

    def is_public(self, submission):
        if self.is_out(submission):
            return False
        if not self.revealed:
            return not submission.fixes
        if submission.fixes or self.outcome(submission) not in (None, "void"):
            return self.outcome(submission) == "standing"
        return all(self.outcome(one) != "withdrawn" for one in self.of(submission.team))

    def board(self, split):
        """Each row's rank and submission, in order."""
        counted = filter(self.is_public, self.submissions)
        if split == "private":
            counted = (one for team in self.teams for one in self.picks(team))
        best = {}
        for one in self.best_first(counted, split):
            best.setdefault(one.team, one)
        scores = [self.score(one, split) for one in best.values()]
        return [(1 + scores.index(self.score(one, split)), one) for one in best.values()]

    def enter_finalists(self, teams):
        for rank, one in self.board("public"):
            if rank <= self.finalists and one.team in teams and not self.is_finalist(one.team):
                self.entries += self.picks(one.team)

    def set_banned(self, team, banned):
        if banned:
            team.banned_with = [one for one in self.teams if one.last_member in team.members]
        affected = [team, *team.banned_with]
        for one in affected:
            one.banned = banned
        if self.reviewing and not self.revealed and not banned:
            self.enter_finalists(affected)

    def set_disqualified(self, submission, disqualified):
        team, one = submission.team, submission
        if not disqualified and len(self.chosen(team)) >= self.final_picks:
            submission.chosen = False
        while one:
            one.disqualified, one = disqualified, self.fix_of(one)
        if disqualified or not self.reviewing:
            return
        if not self.is_finalist(team):
            self.enter_finalists([] if self.revealed else [team])
        elif self.outcome(submission) is None or submission in self.displaced:
            rivals = [one for one in self.entries if one.team is team and one not in self.displaced]
            if submission in (deciding := self.picks_among([*rivals, submission])):
                self.entries += [submission] * (submission not in self.entries)
                self.displaced = [one for one in self.displaced + rivals if one not in deciding]

    def may_reveal(self):
        def holds_up(one):
            is_unsigned = one.fixes and self.outcome(one) == "standing" and not one.signed_off
            is_awaited = (self.outcome(one) == "to-fix" or is_unsigned) and not self.is_out(one)
            return is_awaited or None in one.decisions.values()

        return not any(map(holds_up, self.submissions))

    def speaks_for(self, person):
        return [team for team in self.teams_of(person) if self.is_finalist(team) and not team.banned]
