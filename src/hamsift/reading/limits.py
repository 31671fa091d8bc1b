"""What reading refuses, and how much of a message it keeps."""

# Past these, a message is refused.
MAX_MESSAGE_BYTES = 128 * 1024 * 1024
MAX_PARTS = 5_000
MAX_NESTING = 100
MAX_HEADER_FIELDS = 50_000  # in all parts together

# Past these, the start and the end are read.
MAX_PLAIN_BYTES = 1024 * 1024  # of one part
MAX_HTML_BYTES = 16 * 1024 * 1024  # in all parts together
MAX_TAGS = 150_000  # in all parts together

# Past these, the start is kept. Lengths are in characters.
MAX_FIELD = 16_000  # of one header, before it is decoded
MAX_HEADERS = 8_000
MAX_HEADER_LINE = 500
MAX_SUBJECT = 1_000
MAX_MARKUP = 3_000
MAX_HIDDEN = 8_000
MAX_LINKS = 200
MAX_URL = 1_000
MAX_NAME = 250  # of a sender or an attachment, and of a link's text
MAX_ATTACHMENTS = 100


def start_and_end(text: str, limit: int) -> str:
    """At most `limit` characters. Padding on one side of a text cannot push all of it out."""
    if len(text) <= limit:
        return text
    half = (limit - 1) // 2
    return f"{text[:half]}\n{text[-half:]}"
