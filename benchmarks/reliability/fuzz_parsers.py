"""Each parser that we wrote, under atheris. It needs the `fuzz` extra.

python -m benchmarks.reliability.fuzz_parsers [--seconds 30] [--only TEXT]
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.markdown import machine, print_header, print_row

# What a mutation may drop in, to get past JSON's syntax to the code that reads it.
_WORDS = [
    "null",
    "true",
    "[]",
    "{}",
    "[[]]",
    "[null]",
    "-1",
    "1e999",
    "0.5",
    '""',
    '"a":',
    r'"\ud800"',
    "NaN",
]


def fuzz(name, folder, seconds):
    import atheris

    with atheris.instrument_imports(include=["lorestone"]):
        from benchmarks.reliability.parsers import survives, targets

        parse, seeds = targets()[name]
    (corpus := Path(folder, "corpus")).mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    quoted = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in _WORDS)
    Path(folder, "words").write_text("".join(f'"{word}"\n' for word in quoted))
    options = [
        f"-max_total_time={seconds}",
        "-timeout=10",
        "-seed=1",
        f"-dict={folder}/words",
        f"-artifact_prefix={folder}/",
    ]
    atheris.Setup(
        [sys.argv[0], *options, "-print_final_stats=1", str(corpus)], lambda data: survives(parse, data)
    )
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=int, default=30, help="for each parser")
    parser.add_argument("--only", default="")
    parser.add_argument("--in-folder", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.in_folder:
        fuzz(arguments.only, arguments.in_folder, arguments.seconds)
    from benchmarks.reliability.parsers import targets

    print(f"{machine()}\n")
    print_header("parser", "inputs tried", "crashes")
    crashed = False
    for name in (each for each in targets() if arguments.only in each):
        # libFuzzer ends its process when it is done.
        with tempfile.TemporaryDirectory() as folder:
            options = ["--only", name, "--seconds", str(arguments.seconds), "--in-folder", folder]
            command = [sys.executable, "-m", __spec__.name, *options]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            for found in Path(folder).glob("*-*"):
                print(found.read_bytes()[:2000], done.stdout[-2500:], file=sys.stderr)
        tried = re.search(r"executed_units: (\d+)", done.stderr)
        print_row(name, f"{int(tried[1]):,}" if tried else done.stderr[-500:], int(done.returncode != 0))
        crashed |= done.returncode != 0
    sys.exit(crashed)


if __name__ == "__main__":
    main()
