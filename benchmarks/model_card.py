"""The model card's figures: the shipped recipe under cross-validation by group.

It fits eleven models, each in about a CPU-minute.
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from saba.formats.json_lines import read_json_lines
from saba.jobs.train import measures
from saba.jobs.train.catalogues import read_catalogues
from saba.jobs.train.corpus import Example, read_corpus
from saba.jobs.train.default_recipe import DefaultRecipe
from saba.jobs.train.measures import Prediction
from saba.jobs.train.trainer import sources_of
from saba.jobs.train.validation import split_by_group
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason, english
from saba.records.rows import DEAD, Judgement, Verdict
from saba.verdict.page.model import build_model, load_model
from saba.verdict.page.model_file import write_model
from saba.web.html.parse import parse_page
from saba.web.text.words import word_list
from saba.web.urls.normal import normalise
from support.judging import by_crawl
from support.persian_blogs import PersianBlogs, blog_pages

WALLS = {Verdict.BLOCKED, Verdict.LOGIN}
CORPORA = {
    "Persian blogs": ("blogs",),
    "Wild pages": ("wild",),
    "Pages of 2026": ("wcxb",),
    "Error collection": ("crawled", "sites", "apps"),
}
# A question, the labels that it is about, and the verdicts that count.
QUESTIONS = (
    ("Good pages called dead", {Verdict.OK}, DEAD),
    ("Dead pages called dead", DEAD, DEAD),
    ("Soft 404s called `soft_404`", {Verdict.SOFT_404}, {Verdict.SOFT_404}),
    ("Walls seen", WALLS, WALLS),
    ("Walls called dead", WALLS, DEAD),
    ("Good pages called walls", {Verdict.OK}, WALLS),
    ("Good pages called `script_shell`", {Verdict.OK}, {Verdict.SCRIPT_SHELL}),
    ("Script shells seen", {Verdict.SCRIPT_SHELL}, {Verdict.SCRIPT_SHELL}),
)
# The blogs' two messages, and every other way to say that there is nothing "to show".
BLOG_WORDINGS = ("صفحه مورد نظر یافت نشد", "جهت نمایش", "برای نمایش")

_shared = {}  # What the forked processes work on.


def read_examples(data):
    examples = read_corpus([data / "persian", data / "wild", data / "pages"])
    for _, row in read_json_lines(data / "main_text/wcxb-dev.jsonl.xz"):
        page = parse_page(row["html"], links=False)
        examples.append(Example(row["id"], page, Verdict.OK, "en", row["group"], row["group"], "wcxb"))
    return examples


def make_folds(examples, count):
    """The groups with dead blogs are dealt out by themselves, so that every fold has some."""
    blogs = [index for index, each in enumerate(examples) if each.part == "blogs"]
    others = sorted(set(range(len(examples))).difference(blogs))
    folds = [[] for _ in range(count)]
    for indices in (blogs, others):
        for fold, part in zip(
            folds, split_by_group([examples[index] for index in indices], count), strict=True
        ):
            fold += [indices[place] for place in part]
    return folds


def has_blog_wording(text):
    spelling = "".join(word_list(text))
    return any("".join(word_list(each)) in spelling for each in BLOG_WORDINGS)


def fit(task):
    """A model without some pages; and, if asked, without any page or phrase that has a wording of the blogs."""
    left_out, without_wordings = task
    examples, recipe = _shared["examples"], _shared["recipe"]
    sources = sources_of([examples[index] for index in left_out], _shared["translations"])
    if without_wordings:
        written = recipe.teacher.written
        recipe.teacher.written = [
            each for each in written if each.topic is None or not has_blog_wording(each.text)
        ]
        recipe.generated = [
            [each for each in made if not has_blog_wording(each.message.text)] for made in recipe.generated
        ]
        dead = (index for index, each in enumerate(examples) if each.verdict in DEAD)
        left_out = {
            *left_out,
            *(at for at in dead if has_blog_wording(examples[at].page.title + examples[at].page.text)),
        }
    return recipe.fit(sorted(set(range(len(examples))).difference(left_out)), sources)


def judge(stored, examples):
    return [
        *map(Prediction, examples, build_model(stored, "default").judge_all([each.page for each in examples]))
    ]


def crawl(stored, examples):
    """The verdicts of a crawl of these blogs, served as a web."""
    by_id = {each.id: each for each in examples if each.part == "blogs"}
    pages = [each for each in blog_pages() if each["id"] in by_id]
    with tempfile.TemporaryDirectory() as scratch, PersianBlogs(pages) as web:
        write_model(stored, Path(scratch, "model"))
        found = by_crawl(web.port, web.urls, Path(scratch, "crawl"), model=Path(scratch, "model"))
    verdicts = {
        normalise(url): Judgement(Verdict(verdict), Reason(ReasonCode.OTHER, message=reason))
        for url, (verdict, reason) in found.items()
    }
    return [Prediction(by_id[each["id"]], verdicts[normalise(each["url"])]) for each in pages]


def share(outcomes, labels, verdicts):
    cases = ((each.group, each.verdict in labels, said.verdict in verdicts) for each, said in outcomes)
    figures = measures.measure(cases)
    if not figures["positives"]:
        return ""
    digits = 2 if labels == {Verdict.OK} else 1
    percent, low, high = (
        f"{100 * each:.{digits}f}" for each in (figures["recall"], *figures["intervals"]["recall"])
    )
    return f"{figures['caught']:,} of {figures['positives']:,}: {percent}% ({low}–{high})"


def print_table(columns, questions=QUESTIONS):
    print(f"\n| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for question, labels, verdicts in questions:
        print(f"| {question} | {' | '.join(share(each, labels, verdicts) for each in columns.values())} |")


def print_card(outcomes):
    # A "403 Forbidden" that is labelled an error counts as the block that Saba calls it.
    outcomes = [
        Prediction(replace(each, verdict=Verdict.BLOCKED) if each.is_refusal else each, said)
        for each, said in outcomes
    ]
    print_table(
        {name: [each for each in outcomes if each.example.part in parts] for name, parts in CORPORA.items()}
    )
    rest = [each for each in outcomes if each.example.part != "blogs"]
    languages = ("fa", "ru", "en")
    columns = {code: [each for each in rest if each.example.language == code] for code in languages}
    print_table(
        columns | {"others": [each for each in rest if each.example.language not in languages]}, QUESTIONS[:2]
    )
    print(*measures.calibration(outcomes), sep="\n")
    print(
        "Dead pages missed:",
        Counter(each.part for each, said in outcomes if each.verdict in DEAD and said.verdict not in DEAD),
    )


def write_rates(path, model, outcomes):
    """Earlier models keep their entries, for the collections that they judged."""
    live = [each for each in outcomes if each.example.part in ("blogs", "wild")]
    figures, table = measures.soft_404_against_ok(live), json.loads(path.read_bytes())
    rates = {"recall": figures["recall"], "false_positive_rate": figures["false_alarms"]}
    table["models"][model.name] = rates | {key: figures[key] for key in ("positives", "negatives")}
    path.write_text(json.dumps(table, indent=2) + "\n")
    print(model.name, {key: figures[key] for key in ("caught", "positives", "wrongly_flagged", "negatives")})


def write_mistakes(path, columns):
    with path.open("w", encoding="utf-8") as file:
        for name, outcomes in columns.items():
            for example, said in outcomes:
                if said.verdict != example.verdict:
                    row = {"test": name, "id": example.id, "label": example.verdict, "verdict": said.verdict}
                    row |= {
                        "score": said.soft404_score,
                        "title": example.page.title,
                        "reason": english(said.reason),
                    }
                    print(json.dumps(row, ensure_ascii=False), file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    parser.add_argument("--catalogues", type=Path, required=True)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--processes", type=int, default=min(len(os.sched_getaffinity(0)), 2))
    parser.add_argument("--ship", type=Path, help="Write default.saba and its error rates into this folder.")
    parser.add_argument("--mistakes", type=Path, help="Write them here, as JSON Lines.")
    options = parser.parse_args()
    examples, translations = read_examples(options.data), read_catalogues(options.catalogues)
    recipe, folds = DefaultRecipe(examples, translations), make_folds(examples, options.folds)
    print(
        f"{len(examples):,} real pages and {sum(map(len, recipe.generated)):,} generated ones",
        file=sys.stderr,
    )
    _shared.update(examples=examples, translations=translations, recipe=recipe)
    tasks = [(fold, without_wordings) for without_wordings in (False, True) for fold in folds]
    with multiprocessing.get_context("fork").Pool(options.processes, maxtasksperchild=1) as pool:
        whole, *models = pool.map(fit, [([], False), *tasks], chunksize=1)
    tested = [[examples[index] for index in fold] for fold in folds]
    outcomes = [each for case in zip(models, tested, strict=False) for each in judge(*case)]
    blogs = [[each for each in fold if each.part == "blogs"] for fold in tested]
    persian = {
        "The page alone": [each for each in outcomes if each.example.part == "blogs"],
        "Its wording never seen": [
            each for case in zip(models[len(folds) :], blogs, strict=True) for each in judge(*case)
        ],
        "Crawled as a web": [each for case in zip(models, blogs, strict=False) for each in crawl(*case)],
    }
    print("The blogs' labels:", Counter(each.verdict.value for fold in blogs for each in fold))
    print_table(persian, (*QUESTIONS[:3], *QUESTIONS[5:7]))
    print_card(outcomes)
    if options.mistakes:
        write_mistakes(options.mistakes, persian | {"The page alone": outcomes})
    if options.ship:
        write_model(whole, options.ship / "default.saba")
        write_rates(options.ship / "error_rates.json", load_model(options.ship / "default.saba"), outcomes)


if __name__ == "__main__":
    main()
