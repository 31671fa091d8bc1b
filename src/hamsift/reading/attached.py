"""The messages inside a forward or an abuse report."""

from email import message_from_bytes


def attached_messages(raw: bytes) -> list[bytes]:
    """The originals that `raw` carries."""
    parts = message_from_bytes(raw).walk()
    return [p.get_payload(0).as_bytes() for p in parts if p.get_content_type() == "message/rfc822"]


def feedback_type(raw: bytes) -> str | None:
    """An ARF report's Feedback-Type in lower case, or None for any other message."""
    for part in message_from_bytes(raw).walk():
        if part.get_content_type() == "message/feedback-report":
            return part.get_payload(0).get("Feedback-Type", "").strip().lower()
    return None
