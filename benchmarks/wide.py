"""2,000 hosts, each on a loopback address of its own, that take 200 ms to answer; Saba's default delay.

The rate is counted at the server, in the second half of the run. It is set against what politeness allows, and
against what the CPU allows: the same crawl with no latency and no delay.
"""

import argparse
import asyncio
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import uvloop

from measured import SABA, measure
from support.web import free_port, prose

LATENCY, DELAY = 0.2, 1.0


def addresses(count):
    return [f"127.1.{number // 250}.{number % 250 + 1}" for number in range(count)]


def serve(hosts, port, latency, pipe):
    resource.setrlimit(resource.RLIMIT_NOFILE, (4 * hosts + 100,) * 2)
    paragraphs = [prose(number, 60).encode() for number in range(500)]
    arrivals, last, shortest = [], {}, [60.0]

    class Site(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport, self.host = transport, transport.get_extra_info("sockname")[0]

        def data_received(self, request):
            now, name = time.monotonic(), request.split(b" ", 2)[1][1:] or b"0"
            arrivals.append(now)
            shortest[0] = min(shortest[0], now - last.get(self.host, 0))
            last[self.host] = now
            status, body = b"404 Not Found", b"Not found"
            if name.isdigit():
                links = b"".join(b'<a href="/%d">more</a>' % (int(name) * 3 + step) for step in (1, 2, 3))
                status, body = (
                    b"200 OK",
                    b"<title>Page</title><p>" + b"<p>".join(random.sample(paragraphs, 8)) + links,
                )
            answer = b"HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s" % (
                status,
                len(body),
                body,
            )
            asyncio.get_running_loop().call_later(latency, self.send, answer)

        def send(self, answer):
            if not self.transport.is_closing():
                self.transport.write(answer)

    async def run():
        await asyncio.get_running_loop().create_server(Site, addresses(hosts), port)
        pipe.send("ready")
        await asyncio.to_thread(pipe.recv)
        middle = (arrivals[0] + arrivals[-1]) / 2
        pipe.send((sum(moment > middle for moment in arrivals) / (arrivals[-1] - middle), shortest[0]))

    uvloop.run(run())


def crawl(hosts, seconds, latency, *flags):
    port, (ours, theirs) = free_port(), multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(hosts, port, latency, theirs))
    server.start()
    ours.recv()
    try:
        with tempfile.TemporaryDirectory() as folder:
            seeds = Path(folder, "seeds.txt")
            seeds.write_text("".join(f"http://{address}:{port}/\n" for address in addresses(hosts)))
            measure(
                *SABA, "crawl", seeds, "-o", f"{folder}/web", "--allow-private", "--max-time", seconds, *flags
            )
        ours.send("stop")
        return ours.recv()
    finally:
        server.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=2000)
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    by_cpu, _ = crawl(options.hosts, options.seconds, 0, "--delay", 0)
    reached, shortest = crawl(options.hosts, options.seconds, LATENCY)
    by_politeness = options.hosts / (DELAY + LATENCY)
    print(f"Politeness allows {by_politeness:.0f} requests a second, and the CPU {by_cpu:.0f}.")
    print(f"Saba made {reached:.0f}: {reached / min(by_cpu, by_politeness):.0%} of the lower.")
    print(f"The shortest time between two requests to one host was {shortest:.3f} s.")


if __name__ == "__main__":
    main()
