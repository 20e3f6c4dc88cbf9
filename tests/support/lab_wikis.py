"""Real DokuWiki and MediaWiki from Debian, each with data of its own, on PHP's built-in server."""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from support.lab_servers import open_folder, program, running
from support.web import free_port

_DOKUWIKI_FOLDERS = "pages attic media media_attic meta media_meta cache index locks tmp log"
# As the language, this makes one wiki speak that of the host name's first label, as in fa.wiki.example.
BY_HOST = "by host"
_HOSTS_LANGUAGE = "strtok($_SERVER['HTTP_HOST'] ?? 'en', '.')"


@dataclass
class DokuWiki:
    """Its pages are at /doku.php?id=NAME, on any host name. Each is the file `pages/NAME.txt`."""

    port: int
    pages: Path

    def write(self, name, text):
        path = self.pages.joinpath(*map(quote, f"{name}.txt".split(":")))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


@contextmanager
def dokuwiki(language, pages):
    port = free_port()
    with open_folder() as home:
        for name in _DOKUWIKI_FOLDERS.split():
            (home / "data" / name).mkdir(parents=True)
        settings = {
            "lang": language,
            "savedir": f"{home}/data",
            "title": "Wiki",
            "useacl": 0,
            "useheading": 0,
        }
        settings |= {"updatecheck": 0, "dnslookups": 0, "cachetime": -1, "indexdelay": 0, "basedir": "/"}
        lines = "".join(f"$conf['{k}'] = {v!r};" for k, v in settings.items())
        (home / "local.php").write_text("<?php " + lines.replace(repr(BY_HOST), _HOSTS_LANGUAGE))
        # Debian's build reads /etc/dokuwiki; this puts our settings in place of the machine's.
        (home / "first.php").write_text(f"<?php define('DOKU_CONF', '{home}/');")
        wiki = DokuWiki(port, home / "data" / "pages")
        for name, text in pages.items():
            wiki.write(name, text)
        with _php(port, "/usr/share/dokuwiki", "-d", f"auto_prepend_file={home}/first.php"):
            yield wiki


@contextmanager
def mediawiki(language, pages, host):
    """Gives the port. Its pages are at http://HOST/index.php?title=NAME."""
    port, root = free_port(), "/usr/share/mediawiki"
    with open_folder() as home:
        environment = {**os.environ, "MW_CONFIG_FILE": str(home / "LocalSettings.php")}

        def maintain(script, *arguments):
            command = [program("php"), f"{root}/maintenance/{script}.php", *map(str, arguments)]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        maintain(
            "install", "--dbtype=sqlite", f"--dbpath={home}", f"--confpath={home}", f"--lang={'en' if language == BY_HOST else language}",
            f"--server=http://{host}", "--scriptpath=", "--skins=Vector", "--pass=for-this-test-only", "Wiki", "Admin",
        )  # fmt: skip
        with (home / "LocalSettings.php").open("a") as file:
            file.write("$wgPingback = false; $wgUseInstantCommons = false; $wgJobRunRate = 0;")
            file.write(f"$wgCacheDirectory = '{home}/cache'; $wgEnableEmail = false;")
            if language == BY_HOST:
                file.write(f"$wgLanguageCode = {_HOSTS_LANGUAGE}; $wgParserCacheType = CACHE_NONE;")
                file.write("$wgServer = 'http://' . ($_SERVER['HTTP_HOST'] ?? 'localhost');")
        for name, text in pages.items():
            (home / f"{name}.txt").write_text(text, encoding="utf-8")
        maintain("importTextFiles", "--overwrite", *home.glob("*.txt"))
        with _php(port, root, env=environment):
            yield port


def _php(port, root, *options, **more):
    command = [program("php"), "-d", "opcache.enable_cli=1", *options, "-S", f"127.0.0.1:{port}", "-t", root]
    return running(command, port, **more)
