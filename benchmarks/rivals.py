"""The crawlers that benchmarks/crawl.py runs beside Saba. Each prints how many distinct pages it fetched.

python rivals.py stock|tuned|ceiling SEED...
"""

import sys
from urllib.parse import urljoin, urlsplit


def run_scrapy(seeds, tuned):
    import scrapy
    from scrapy.crawler import CrawlerProcess
    from scrapy.linkextractors import LinkExtractor
    from scrapy.spiders import CrawlSpider, Rule

    fetched, hosts = set(), {urlsplit(seed).netloc for seed in seeds}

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
            if not response.url.endswith(".html"):
                return
            for reference in {each.partition("#")[0] for each in response.selector.root.xpath("//a/@href")}:
                url = urljoin(response.url, reference)
                if url not in self.seen and urlsplit(url).netloc in hosts:
                    self.seen.add(url)
                    yield scrapy.Request(url, dont_filter=True)

    settings = {"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "DOWNLOAD_DELAY": 0}
    if tuned:
        settings |= {"CONCURRENT_REQUESTS": 64, "COOKIES_ENABLED": False, "RETRY_ENABLED": False}
        settings |= {"REFERER_ENABLED": False, "METAREFRESH_ENABLED": False, "DOWNLOADER_STATS": False}
        settings |= {"ASYNCIO_EVENT_LOOP": "uvloop.Loop", "MEMUSAGE_ENABLED": False}
    process = CrawlerProcess(settings)
    process.crawl(Tuned if tuned else Stock)
    process.start()
    return len(fetched)


def run_ceiling(seeds):
    """Fetch with pycurl, parse with selectolax, follow links, and nothing else."""
    import os

    import pycurl
    from selectolax.lexbor import LexborHTMLParser

    curl, fetched = pycurl.Curl(), 0
    if "SSL_CERT_FILE" in os.environ:
        curl.setopt(pycurl.CAINFO, os.environ["SSL_CERT_FILE"])
    for seed in seeds:
        folder, _, first = seed.rpartition("/")
        seen, waiting = {first}, [first]
        while waiting:
            curl.setopt(pycurl.URL, f"{folder}/{waiting.pop()}")
            body = curl.perform_rb()
            fetched += curl.getinfo(pycurl.RESPONSE_CODE) == 200
            for node in LexborHTMLParser(body).css("a[href]"):
                name = (node.attributes["href"] or "").partition("#")[0]
                if name.endswith(".html") and "/" not in name and name not in seen:
                    seen.add(name)
                    waiting.append(name)
    return fetched


if __name__ == "__main__":
    kind, *seeds = sys.argv[1:]
    print(run_ceiling(seeds) if kind == "ceiling" else run_scrapy(seeds, kind == "tuned"))
