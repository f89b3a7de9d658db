"""Remake the demo's speech embeddings and recordings. Needs espeak-ng and the `models` extra.

Run: python -m datajoust_platform.demo.speech.synthesise
"""

import io
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from datajoust.data.media.zips import write_media
from datajoust.prepare.audio import prepare_audio
from datajoust_platform.demo.speech import DATA, KEYWORDS

# Several sound like a keyword, which is what makes the choice of nontarget clips matter.
OTHER_WORDS = ["town", "dawn", "no", "goal", "lift", "let", "light", "ride", "shop", "step", "yes", "seven"]
CLIPS_PER_KEYWORD, CLIPS_PER_OTHER_WORD = 240, 60
HEARD_RATE = 8000
_SMALLEST_MP3 = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.99}
ACCENTS = ["en-gb", "en-us", "en-gb-scotland", "en-gb-x-rp", "en-gb-x-gbclan", "en-gb-x-gbcwmd", "en-029"]
VOICES = [
    *(f"m{n}" for n in range(1, 8)),
    *(f"f{n}" for n in range(1, 6)),
    "croak",
    "whisper",
    "klatt",
    "klatt2",
]


def speak(word: str, path: Path, rng: np.random.Generator) -> None:
    voice = f"{rng.choice(ACCENTS)}+{rng.choice(VOICES)}"
    speed, pitch = rng.integers(110, 230), rng.integers(15, 90)
    subprocess.run(["espeak-ng", "-v", voice, "-s", str(speed), "-p", str(pitch), "-z", "-w", path, word], check=True)
    samples, rate = soundfile.read(path)
    noise = samples.std() * 10 ** (-rng.uniform(10, 35) / 20) * rng.normal(size=len(samples))
    soundfile.write(path, (samples + noise) / 2, rate)


def compress(path: Path) -> None:
    """To MP3 of telephone quality, at a twentieth of the size. The embeddings are of the full recordings."""
    with zipfile.ZipFile(path) as archive:
        clips = {Path(name).stem: soundfile.read(io.BytesIO(archive.read(name))) for name in archive.namelist()}
    members = []
    for row_id, (samples, rate) in clips.items():
        quieter = 0.8 * resample_poly(samples, HEARD_RATE, rate)  # Encoding can overshoot.
        soundfile.write(file := io.BytesIO(), quieter, HEARD_RATE, **_SMALLEST_MP3)
        members.append((row_id, (".mp3", file.getvalue())))
    write_media(path, members)


def main() -> None:
    rng = np.random.default_rng(0)
    counts = dict.fromkeys(KEYWORDS, CLIPS_PER_KEYWORD) | dict.fromkeys(OTHER_WORDS, CLIPS_PER_OTHER_WORD)
    with tempfile.TemporaryDirectory() as scratch:
        clips, challenge = Path(scratch, "clips"), Path(scratch, "challenge")
        for word, count in counts.items():
            (clips / word).mkdir(parents=True)
            for number in range(count):
                speak(word, clips / word / f"{number}.wav", rng)
        print(prepare_audio(clips, challenge, keywords=KEYWORDS, seed=0, media=True))
        for archive in challenge.glob("data/*-media.zip"):
            compress(archive)
        shutil.copytree(challenge / "data", DATA, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
