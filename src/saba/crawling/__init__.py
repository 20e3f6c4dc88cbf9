"""The crawler: manager, frontier, priority, scope, traps, revisits."""
