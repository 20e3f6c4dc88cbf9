"""The programs that the benchmarks run beside Saba, in an environment of their own.

A crawler prints how many distinct pages it fetched. With --pages it follows links to any host, and stops there.
"""

import argparse
import json
import os
from pathlib import Path
from urllib.parse import urljoin, urlsplit


def new_links(base, references, seen, hosts):
    for reference in {each.partition("#")[0] for each in references}:
        try:
            url = urljoin(base, reference)
            if url not in seen and url.startswith("http") and (not hosts or urlsplit(url).netloc in hosts):
                seen.add(url)
                yield url
        except ValueError:
            continue


def run_scrapy(seeds, hosts, pages, tuned):
    import scrapy
    from scrapy.crawler import CrawlerProcess
    from scrapy.http import HtmlResponse
    from scrapy.linkextractors import LinkExtractor
    from scrapy.spiders import CrawlSpider, Rule

    fetched = set()

    class Stock(CrawlSpider):
        name, start_urls = "stock", seeds
        rules = (Rule(LinkExtractor(allow_domains=hosts), callback="count", follow=True),)

        def count(self, response):
            fetched.add(response.url)

        parse_start_url = count

    class Tuned(scrapy.Spider):
        """Takes links with one XPath, and drops known ones before a Request is made for them."""

        name, start_urls, seen = "tuned", seeds, set(seeds)

        def parse(self, response):
            fetched.add(response.url)
            if isinstance(response, HtmlResponse):
                for url in new_links(
                    response.url, response.selector.root.xpath("//a/@href"), self.seen, hosts
                ):
                    if "://" in url:
                        yield scrapy.Request(url, dont_filter=True)

    settings = {"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "DOWNLOAD_DELAY": 0}
    # These would not go through the proxy.
    settings["DOWNLOAD_HANDLERS"] = dict.fromkeys(("ftp", "file", "s3"))
    settings["CLOSESPIDER_PAGECOUNT"] = pages
    if tuned:
        settings |= {"CONCURRENT_REQUESTS": 64, "COOKIES_ENABLED": False, "RETRY_ENABLED": False}
        settings |= {"REFERER_ENABLED": False, "METAREFRESH_ENABLED": False, "DOWNLOADER_STATS": False}
        settings |= {"ASYNCIO_EVENT_LOOP": "uvloop.Loop", "MEMUSAGE_ENABLED": False}
    process = CrawlerProcess(settings)
    process.crawl(Tuned if tuned else Stock)
    process.start()
    return len(fetched)


def read_warc(path):
    """Take each page's text and links with FastWARC and selectolax, and nothing else."""
    from fastwarc.warc import ArchiveIterator, WarcRecordType
    from selectolax.lexbor import LexborHTMLParser

    with Path(path).open("rb") as file:
        for record in ArchiveIterator(file, record_types=WarcRecordType.response):
            tree = LexborHTMLParser(record.reader.read())
            (tree.body or tree.root).text(separator=" ")
            [node.attributes.get("href") for node in tree.css("a[href]")]


def read_texts(path):
    from selectolax.lexbor import LexborHTMLParser

    with Path(path).open() as lines:
        for line in lines:
            LexborHTMLParser(json.loads(line)["html"]).text()


def make_corpus(path):
    """FineWeb's steps from a WARC to a filtered corpus, less those that download a list or a model."""
    from datatrove.pipeline import filters
    from datatrove.pipeline.extractors import Trafilatura
    from datatrove.pipeline.readers import WarcReader
    from datatrove.pipeline.writers import JsonlWriter

    documents = None
    for step in (
        WarcReader(str(Path(path).parent), glob_pattern=Path(path).name),
        Trafilatura(favour_precision=True, timeout=30),
        filters.GopherRepetitionFilter(),
        filters.GopherQualityFilter(),
        filters.C4QualityFilter(filter_no_terminal_punct=False),
        filters.FineWebQualityFilter(),
        JsonlWriter("datatrove"),
    ):
        documents = step(documents)
    print(sum(1 for _ in documents))


READERS = {"warc": read_warc, "texts": read_texts, "corpus": make_corpus}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["stock", "tuned", *READERS])
    parser.add_argument("seeds", nargs="+", help="or the file to read")
    parser.add_argument("--proxy")
    parser.add_argument("--pages", type=int, default=0)
    options = parser.parse_args()
    if options.kind in READERS:
        READERS[options.kind](*options.seeds)
        return
    hosts = set() if options.pages else {urlsplit(seed).netloc for seed in options.seeds}
    if options.proxy:
        os.environ["http_proxy"] = os.environ["https_proxy"] = options.proxy
    print(run_scrapy(options.seeds, hosts, options.pages, options.kind == "tuned"))


if __name__ == "__main__":
    main()
