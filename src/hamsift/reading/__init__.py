"""Turns a mail or a comment into a Document: what a person sees of it."""

from hamsift.document import MAX_TEXT, Comment, Document, Message
from hamsift.reading.decoding import decode


def read(message: Message) -> Document:
    """Bytes are read as mail; a string or a Comment is taken as typed."""
    if isinstance(message, Document):
        return message
    if isinstance(message, str):
        message = Comment(message)
    if isinstance(message, Comment):
        text, *rest = (s.encode("utf-8", "replace").decode() for s in message)
        lines = [f"{n}: {v}" for n, v in zip(Comment._fields[1:], rest, strict=True) if v]
        return Document(text[:MAX_TEXT], "", (rest[1] or rest[0]).lower(), "\n".join(lines))
    if not isinstance(message, bytes):
        raise TypeError(f"a message is bytes, str or Comment, not {type(message).__name__}")
    import re
    from email import message_from_bytes, utils

    mail = message_from_bytes(message.replace(b"\r\n", b"\n"))
    texts, markup = [], ""
    for part in mail.walk():
        if part.get_content_maintype() == "text":
            text = decode(part.get_payload(decode=True) or b"")
            if part.get_content_subtype() == "html":
                markup = "".join(re.findall("<[^<>]*>", text))
                text = re.sub("<[^<>]*>", " ", text)
            texts.append(text)
    lines = [
        f"{name}: {' '.join(str(value).split())}"
        for name, value in mail.items()
        if not name.lower().startswith(("subject", "x-spam", "status"))
    ]
    return Document(
        "\n".join(texts)[:MAX_TEXT],
        str(mail.get("Subject", "")),
        utils.parseaddr(str(mail.get("From", "")))[1].lower(),
        "\n".join(lines)[:8000].encode("utf-8", "replace").decode(),
        markup[:3000],
        is_mail=True,
    )
