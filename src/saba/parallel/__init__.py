"""Work in a supervised child process, so that one hostile page costs one page.

Signals do not interrupt the HTML parser, so the limits are the kernel's: it ends a child that uses too
much time, and refuses it memory. Replies come in order, which names the item that a child died on.
"""

from saba.parallel.limits import (
    CPU_SECONDS_PER_ITEM,
    MEMORY_PER_ITEM,
    cap_memory,
    cause_of_death,
    set_cpu_deadline,
)
from saba.parallel.supervisor import Lost, Supervised

__all__ = [
    "CPU_SECONDS_PER_ITEM", "MEMORY_PER_ITEM", "Lost", "Supervised", "cap_memory", "cause_of_death", "set_cpu_deadline",
]  # fmt: skip
