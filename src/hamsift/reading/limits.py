"""What reading refuses, and how much of a message it keeps."""

# Past these, a message is refused.
MAX_MESSAGE_BYTES = 150 * 1024 * 1024
MAX_PARTS = 5_000
MAX_NESTING = 100
MAX_HEADER_FIELDS = 20_000

# Past these, a Document is clipped. Lengths are in characters.
MAX_HEADERS = 8_000
MAX_HEADER_LINE = 1_000
MAX_SUBJECT = 1_000
MAX_MARKUP = 3_000
MAX_HIDDEN = 8_000
MAX_LINKS = 200
MAX_ATTACHMENTS = 100
