# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Shows what lies behind the figures of a run: its flows, counters and course in time."""

from .figures import percentile, plane_rate, rate
from .lab import US, Json

STEP_NS = 100 * US


def describe_flow(flow: Json) -> str:
    if "steps_ns" in flow:
        steps = flow["steps_ns"]
        text = f"steps of {percentile(steps, 50) / US:.0f} µs, at most {max(steps) / US:.0f}"
    else:
        text = f"{flow['gbps']:.2f} Gb/s, pause {flow['longest_pause_ns'] / US:.1f} µs"
    text += f", resent {flow['retransmits']} of {flow['packets']}"
    if "subflows" in flow:
        text += f", {flow['subflows']} subflows"
    if "plane_shares" in flow:
        text += ", planes " + " ".join(f"{100 * share:.1f}" for share in flow["plane_shares"])
    return text


def describe(record: Json) -> list[str]:
    lines = [describe_flow(flow) for flow in record.get("flows", [])]
    for key in ("counters", "paths"):
        if key in record:
            lines.append(f"{key}: " + ", ".join(f"{name} {count}"
                                                for name, count in record[key].items() if count))
    if "planes" not in record:
        return lines

    lines.append("   µs  goodput  Gb/s that each plane brings")
    for start in range(0, record["end_ns"], STEP_NS):
        end = start + STEP_NS
        planes = (plane_rate(record, plane, start, end)
                  for plane in range(len(record["planes"][0]) - 1))
        events = "; ".join(action for at, action in record["events"] if start <= at < end)
        lines.append(f"{start // US:5} {rate(record, start, end):8.1f} "
                     + "".join(f"{gbps:4.0f}" for gbps in planes) + f"  {events}".rstrip())
    return lines
