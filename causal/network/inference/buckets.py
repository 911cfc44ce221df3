"""Bucket elimination (Dechter 1999), for one row of evidence after another.

The pass up works in logarithms, so nothing underflows. It leaves in each bucket the distribution of its
variable given its separator and all the evidence. Those make a network without evidence, so the pass down
gets marginals, expected counts or a draw by multiplying them out.
"""

import math
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import inline, inner, kernel
from causal.network.inference.factors import Factors
from causal.network.inference.triangulation import NO_ROOM, MoralGraph, Order, triangulate, uniform

SUM, DRAW, MAXIMISE = range(3)
RUN = 64  # the least number of cells in an innermost loop
BREATH = 1 << 24  # the cells after which the kernel returns, so that Ctrl-C is seen
MOST_PLACED = 2.0**40  # cells. No memory holds a larger plan, whose offsets might overflow.


class Job(NamedTuple):
    task: int
    seed: int
    stop: Array  # a crew's flag, which ends the work within a row
    rows: Array  # positions among states, or -1. DRAW and MAXIMISE fill in the wanted ones.
    wanted: Array  # flags variables. The others are pruned where they are barren.
    ignored: Array  # flags factors
    log_evidence: Array  # for each row
    places: Array  # of a variable's states in a row of `marginals`, or -1
    marginals: Array
    weights: Array  # of the rows in `counts`, or empty
    counts: Array  # expected or drawn, laid out as the factors' cells


class BucketTables(NamedTuple):
    """A bucket's table has an axis for its variable, then those of its separator in their order of steps."""

    values: Array  # of all variables, in this row
    evidence: Array  # the values that the tables were computed for
    needed: Array
    active: Array  # flags the factors that count
    pattern: Array  # what the plan was made for
    cost: Array  # the plan's cells, or NO_ROOM
    steps: Array  # their number
    table: Array  # where each step's table starts in `cells`. Its message follows it.
    width: Array  # of its message
    first: Array  # each step's list of items: the factor of variable v as v, the message of step k as ~k
    next_factor: Array
    next_message: Array
    stride: Array  # of each variable in the item at hand
    offsets: Array  # scratch for `exchange`
    cells: Array


@inner
def load(factors: Factors, job: Job, row: int, buckets: BucketTables, order: Order) -> bool:
    """Take in a row, and prune its barren variables. True if it needs a new plan."""
    values, needed, count, changed = buckets.values, buckets.needed, 0, False
    for v in range(len(values)):
        needed[v] = job.wanted[v]
    for v in range(len(values) - 1, -1, -1):
        if factors.column[v] >= 0:
            values[v] = job.rows[row, factors.column[v]]
        else:  # a chain that ends off is off throughout
            values[v] = 0 if values[factors.follower[v]] == 0 else -1
        seen = values[v] >= 0 and factors.column[v] >= 0
        buckets.active[v] = (needed[v] or seen) and not job.ignored[v]
        if buckets.active[v]:
            for i in range(factors.starts[v], factors.ends[v]):
                needed[factors.scope[i]] = True
        hidden = needed[v] and values[v] < 0
        order.late[v] = hidden and job.wanted[v] and job.task == MAXIMISE
        if hidden:
            order.hidden[count] = v
            count += 1
        pattern = buckets.active[v] + 2 * hidden + 4 * order.late[v]
        changed |= pattern != buckets.pattern[v]
        buckets.pattern[v] = pattern
    buckets.steps[0] = count
    return changed


@inner
def is_news(buckets: BucketTables) -> bool:
    """Note the row's evidence, and say whether it differs from the last."""
    differs = False
    for v in range(len(buckets.values)):
        differs |= buckets.evidence[v] != buckets.values[v]
        buckets.evidence[v] = buckets.values[v]
    return differs


@inner
def arrange(factors: Factors, buckets: BucketTables, order: Order) -> None:
    """Place the tables, and hand each factor and message to the bucket of its earliest variable.

    Those with no variable go to one more bucket. A list ends with the number of variables.
    """
    count, separators, place = buckets.steps[0], order.separators, 0
    for step in range(count + 1):
        buckets.first[step] = len(factors.sizes)
    for v in range(len(factors.sizes)):
        if buckets.active[v]:
            home = count
            for i in range(factors.starts[v], factors.ends[v]):
                if buckets.values[factors.scope[i]] < 0:
                    home = min(home, order.step[factors.scope[i]])
            buckets.next_factor[v], buckets.first[home] = buckets.first[home], v
    for step in range(count):
        start, end, width = order.bounds[step], order.bounds[step + 1], 1
        for i in range(start, end):
            v, j = separators[i], i
            width *= factors.sizes[v]
            while j > start and order.step[separators[j - 1]] > order.step[v]:
                separators[j] = separators[j - 1]
                j -= 1
            separators[j] = v
        home = order.step[separators[start]] if end > start else count
        buckets.next_message[step], buckets.first[home] = buckets.first[home], ~step
        buckets.table[step], buckets.width[step] = place, width
        place += width * (factors.sizes[order.variable[step]] + 1)
    buckets.table[count] = place


@inline
def following(buckets: BucketTables, item: int) -> int:
    return buckets.next_factor[item] if item >= 0 else buckets.next_message[~item]


@inline
def message(buckets: BucketTables, step: int) -> int:
    return buckets.table[step + 1] - buckets.width[step]


@inline
def locate(factors: Factors, buckets: BucketTables, order: Order, item: int) -> int:
    """Note the strides of an item's unobserved variables, and return its first cell under the evidence."""
    stride = 1
    if item < 0:
        for i in range(order.bounds[~item + 1] - 1, order.bounds[~item] - 1, -1):
            buckets.stride[order.separators[i]] = stride
            stride *= factors.sizes[order.separators[i]]
        return message(buckets, ~item)
    cell = factors.offsets[item]
    for i in range(factors.ends[item] - 1, factors.starts[item] - 1, -1):
        v = factors.scope[i]
        if buckets.values[v] < 0:
            buckets.stride[v] = stride
        else:
            cell += stride * buckets.values[v]
        stride *= factors.sizes[v]
    return cell


@inline
def exchange(
    factors: Factors, buckets: BucketTables, order: Order, step: int, item: int, other: Array, weight: float
) -> None:
    """With no weight, add an item's cells in `other` to the step's table. With one, sum the table onto them.

    The item's index is an offset for the leading axes plus one for the trailing ones, and both are listed.
    """
    base, index = locate(factors, buckets, order, item), buckets.offsets
    start, length, index[0] = 0, 1, 0
    for i in range(order.bounds[step + 1] - 1, order.bounds[step] - 2, -1):
        v = order.separators[i] if i >= order.bounds[step] else order.variable[step]
        if start == 0 and length >= RUN:
            index[length], start, length = 0, length, 1
        for state in range(1, factors.sizes[v]):
            for j in range(start, start + length):
                index[state * length + j] = index[j] + state * buckets.stride[v]
        length *= factors.sizes[v]
        buckets.stride[v] = 0
    if start == 0:
        index[length], start, length = 0, length, 1
    for outer in range(length):
        table = buckets.cells[buckets.table[step] + outer * start :]
        part = other[base + index[start + outer] :]
        if weight == 0:
            for j in range(start):
                table[j] += part[np.uint64(index[j])]
        else:
            for j in range(start):
                part[np.uint64(index[j])] += weight * table[j]


@inline
def condition(table: Array, out: Array, size: int, maximise: bool, stop: Array) -> None:
    """Turn logs [state, separator] to the distribution of the state, and write the logs of the totals."""
    width = len(out)
    for j in range(width):
        if stop[0]:
            return
        top = -math.inf
        for state in range(size):
            top = max(top, table[state * width + j])
        total = 0.0
        for state in range(size):
            cell = table[state * width + j]
            cell = 0.0 if cell == -math.inf else 1.0 if cell == top else math.exp(cell - top)
            table[state * width + j] = cell
            total += cell
        out[j] = top
        if total > 1 and not maximise:
            out[j] += math.log(total)
            for state in range(size):
                table[state * width + j] /= total


@inner
def collect(factors: Factors, job: Job, row: int, buckets: BucketTables, order: Order) -> None:
    """The pass up."""
    cells, count, end = buckets.cells, buckets.steps[0], len(factors.sizes)
    for step in range(count):
        v, start, middle = order.variable[step], buckets.table[step], message(buckets, step)
        for cell in range(start, middle):
            cells[cell] = 0
        item = buckets.first[step]
        while item != end and not job.stop[0]:
            exchange(factors, buckets, order, step, item, factors.logs if item >= 0 else cells, 0.0)
            item = following(buckets, item)
        out = cells[middle : buckets.table[step + 1]]
        condition(cells[start:], out, factors.sizes[v], order.late[v] > 0, job.stop)
        if job.stop[0]:
            return
    total, item = 0.0, buckets.first[count]
    while item != end:
        cell = locate(factors, buckets, order, item)
        total += factors.logs[cell] if item >= 0 else cells[cell]
        if item >= 0 and len(job.weights):
            job.counts[cell] += job.weights[row]
        elif item < 0:
            cells[cell] = 1  # from here on, a message is the posterior of its separator
        item = following(buckets, item)
    job.log_evidence[row] = total


@inner
def distribute(factors: Factors, job: Job, row: int, buckets: BucketTables, order: Order) -> None:
    """The pass down, for marginals and expected counts."""
    cells = buckets.cells
    if job.marginals.shape[1]:
        for v in range(len(factors.sizes)):
            if job.places[v] >= 0 and buckets.values[v] >= 0:
                job.marginals[row, job.places[v] + buckets.values[v]] = 1
    for step in range(buckets.steps[0] - 1, -1, -1):
        v, width, separator = order.variable[step], buckets.width[step], cells[message(buckets, step) :]
        for state in range(factors.sizes[v]):
            table, total = cells[buckets.table[step] + state * width :], 0.0
            for j in range(width):
                table[j] *= separator[j]
                total += table[j]
            if job.places[v] >= 0:
                job.marginals[row, job.places[v] + state] = total
        item = buckets.first[step]
        while item != len(factors.sizes):
            if job.stop[0]:
                return
            if item < 0:
                for cell in range(message(buckets, ~item), buckets.table[~item + 1]):
                    cells[cell] = 0
            if item < 0 or len(job.weights):
                other, weight = (cells, 1.0) if item < 0 else (job.counts, job.weights[row])
                exchange(factors, buckets, order, step, item, other, weight)
            item = following(buckets, item)


@inner
def choose(factors: Factors, job: Job, row: int, buckets: BucketTables, order: Order) -> None:
    """The pass down, for a draw or the most probable states."""
    for step in range(buckets.steps[0] - 1, -1, -1):
        v, cell, width = order.variable[step], 0, buckets.width[step]
        for i in range(order.bounds[step], order.bounds[step + 1]):
            cell = cell * factors.sizes[order.separators[i]] + buckets.values[order.separators[i]]
        table = buckets.cells[buckets.table[step] + cell :]
        chosen, left = 0, uniform(job.seed, row, v)
        for state in range(factors.sizes[v]):
            if job.task == DRAW and left >= 0 and table[state * width] > 0:
                chosen, left = state, left - table[state * width]
            elif job.task == MAXIMISE and table[state * width] > table[chosen * width]:
                chosen = state
        buckets.values[v] = chosen
        if job.wanted[v]:
            job.rows[row, factors.column[v]] = chosen
        item = buckets.first[step]
        while item != len(factors.sizes) and len(job.weights):
            if item >= 0:
                job.counts[locate(factors, buckets, order, item)] += job.weights[row]
            item = following(buckets, item)


@kernel
def infer(
    factors: Factors, job: Job, start: int, end: int, buckets: BucketTables, graph: MoralGraph, order: Order
) -> int:
    """Do rows from `start`, and return the first that is not done. It stops if a plan needs more room."""
    work = 0.0
    for row in range(start, end):
        if load(factors, job, row, buckets, order) or buckets.cost[0] == NO_ROOM:
            cost = triangulate(factors, buckets.active, buckets.values, graph, order, buckets.steps[0])
            buckets.cost[0] = cost
            if 0 <= cost < MOST_PLACED:
                arrange(factors, buckets, order)
        cost = buckets.cost[0]
        if (
            not 0 <= cost < MOST_PLACED
            or buckets.table[buckets.steps[0]] >= len(buckets.cells)
            or work > BREATH
        ):
            return row
        if is_news(buckets) or row == start or job.task == SUM or len(job.weights):
            collect(factors, job, row, buckets, order)
            work += cost
        else:  # a draw leaves the tables as they were
            job.log_evidence[row] = job.log_evidence[row - 1]
        if job.stop[0]:
            return row
        if job.task != SUM:
            choose(factors, job, row, buckets, order)
        elif len(job.weights) or job.marginals.shape[1]:
            distribute(factors, job, row, buckets, order)
        work += len(factors.sizes)
    return end
