"""How much the daemon takes on. Each limit is far above real use, and together they cap its memory."""

MAX_FRAME_BYTES = 64 * 2**20
MAX_UPLOAD_BYTES = 256 * 2**20
MAX_BYTES_OF_ALL_UPLOADS = 2 * MAX_UPLOAD_BYTES
MAX_UPLOAD_HOURS = 12
MAX_PROMPT_CHARACTERS = 10_000
MAX_SURROUNDING_CHARACTERS = 200_000
# Over HTTP and WebSocket. The bus has limits of its own, and the desktop must never be crowded out.
MAX_CLIENTS = 64
MAX_UNFINISHED_TAKES = 100  # of one client
# A client whose audio is this many segments ahead of the engine has to wait.
MAX_WAITING_SEGMENTS = 3
# A client that leaves this many events unread is dropped.
MAX_UNREAD_EVENTS = 10_000
