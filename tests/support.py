import numpy as np

from bench.scoring import units
from quoth.engines.load import load_engine, prepare_engine
from quoth.recognition import Cancellation, Request
from quoth.settings import Settings

SENTENCE = "Please send the report to the office before Friday."
OTHER_SENTENCE = "The weather will be cold and windy tomorrow."

# About 80 s when spoken.
STORY = """
The old lighthouse stood at the end of a narrow road, far from the village. Every evening the keeper climbed
the stairs to light the lamp. His daughter carried a basket with bread, cheese and apples. During the winter,
storms would shake the windows for days. One morning they found a small boat on the beach below the cliff.
Inside it was a wooden box, wrapped in heavy cloth. Nobody in the village had seen anything like it before.
The teacher thought that it came from a ship that sank many years ago. The baker was sure that it belonged to
a rich family in the city. After a long discussion, they decided to open it together. It contained letters,
a silver watch, and a map of an island. The girl studied the map until she knew every river and mountain.
When summer arrived, she asked her father for permission to travel. He was worried, but he understood that
she needed to go. A fisherman agreed to take her across the water. They left before sunrise, while the sea
was calm. She returned in the autumn with enough stories to fill a book. People still read it to their
children on cold nights. The museum keeps the original pages in a glass case near the entrance. Visitors come
from all over the country to look at them.
""".strip().replace("\n", " ")


def engine_for(model, engine="cpu", **settings):
    order = Settings(model=model, engine=engine, **settings).engine_order()
    prepare_engine(order)
    return load_engine(order)


def hear(engine, audio, **request):
    return engine.transcribe(Request(audio, **request), Cancellation())


def words(text):
    return units(text, "en")


def silence(seconds):
    return np.zeros(round(seconds * 16_000), np.float32)


def trimmed(audio):
    """Without the silence at either end."""
    loud = np.flatnonzero(np.abs(audio) > 0.02)
    return audio[loud[0] : loud[-1]]
