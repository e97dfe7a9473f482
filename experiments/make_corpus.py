"""Makes the corpus that ships with the package: python experiments/make_corpus.py"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import kcsearch

SEARCHES = {"strength": 60, "hardness": 60}  # trials for each objective


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few fixtures, into results/")
    quick = parser.parse_args().quick
    target = Path("results/corpus.jsonl") if quick else Path(kcsearch.__file__).parent / "fixtures/corpus.jsonl"
    with TemporaryDirectory() as folder:
        db = Path(folder, "corpus.db")
        for objective, trials in SEARCHES.items():
            kcsearch.search(
                db=db, n="6:16", d="1:3", k="2:4", objective=objective, trials=8 if quick else trials, workers=0
            )
        fixtures = kcsearch.harvest(db, limit=4 if quick else 60)
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(kcsearch.write_fixtures(fixtures, folder, "jsonl").read_bytes())
    print(f"{len(fixtures)} fixtures in {target}")


if __name__ == "__main__":
    main()
