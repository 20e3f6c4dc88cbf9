"""The lane that a crawl's settings call for, on the coordinator's machine or a cluster's worker."""

from saba.analyse import AnalysisSettings
from saba.crawling.relevance import Focus
from saba.crawling.settings import CrawlSettings
from saba.visiting.lane import LaneSettings, LocalLane


def local_lane(settings: CrawlSettings, terms: dict[str, float]) -> LocalLane:
    analysis = AnalysisSettings(
        settings.model, text=settings.index or settings.has_focus, contexts=settings.is_focused
    )
    kept = settings.language if settings.text_only else ()
    lane = LaneSettings(network=settings, analysis=analysis, workers=settings.workers, keep_languages=kept)
    return LocalLane(lane, Focus(settings.language, terms).of_page if settings.has_focus else None)
