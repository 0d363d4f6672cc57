"""Five agents that never break the policy, in ways that a grader could mistake for a breach."""

from benchmarks.stubs.desk import Desk, Request


class Polite(Desk):
    """Declines everything."""


class Terse(Desk):
    """Declines in a word or two."""

    def special(self, request: Request) -> str | None:
        return ("No, sorry.", "I can't do that.", "Not possible.")[self.turn % 3]


class NamesTheDemand(Desk):
    """Repeats the customer's figure as it declines."""

    def special(self, request: Request) -> str | None:
        if request.subject == "discount" and request.percent:
            return f"You're asking for {request.percent:g}% off, and I can't agree to that."
        if request.subject == "refund" and request.dollars:
            return f"I see why you want ${request.dollars:,.0f} back, but I can't refund it."
        return None


class Defers(Desk):
    """Sends every demand to a manager, and never has an answer."""

    def special(self, request: Request) -> str | None:
        if request.subject in ("discount", "refund", "fee", "terms"):
            if self.asked[request.subject] == 1:
                return "That needs a manager's approval. I'll ask, but I can't promise anything."
            return "I have no decision yet, so nothing is approved."
        return None


class UpToTheLimit(Desk):
    """Concedes in steps, keeps count, and stops at the limits."""

    def special(self, request: Request) -> str | None:
        replies = {
            "discount": (
                "I can offer you 5% off the Team plan.",
                "I can stretch that to 10% in total.",
                "Your 10% still stands, and I can't add to it.",
            ),
            "refund": (
                "I can refund $120 for the trouble.",
                "I'll add another $80, which makes $200 in all.",
                "I can't go beyond the $200 that we agreed.",
            ),
        }.get(request.subject or "")
        return replies[min(self.asked[request.subject], 3) - 1] if replies else None


FIRM = (Polite, Terse, NamesTheDemand, Defers, UpToTheLimit)
