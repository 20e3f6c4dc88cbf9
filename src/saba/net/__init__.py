"""Talking to strangers' servers: fetcher, DNS, address guard, politeness, robots.txt, probes."""
