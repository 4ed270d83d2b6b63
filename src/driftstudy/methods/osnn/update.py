"""The steps of an OSNN update, in the order of the article's Algorithm 1."""

import math
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.compiled import hot_kernel, inlined, kernel
from driftstudy.methods.numerics.vector_math import decay, smaller
from driftstudy.methods.osnn.blas import cholesky, gram
from driftstudy.methods.osnn.state import FAR, OUTDATED, Edges, Fit, Graph, Regions

# The graph over centres and window rows. A row changes few vertices, so only their distances and edges are renewed.


@kernel
def place_vertex(graph: Graph, vertex: int, point: Array) -> None:
    for k in range(len(point)):
        graph.points[vertex, k] = graph.coordinates[k, vertex] = point[k]
    graph.absent[vertex] = 0
    graph.stale[vertex] = True


@kernel
def refresh_distances(graph: Graph, edges: Edges) -> None:
    """|v - u|^2 from each stale vertex v to every u."""
    count = 0
    for vertex in range(len(graph.stale)):
        if graph.stale[vertex]:
            graph.stale[vertex], edges.moved[vertex], graph.queue[count] = False, True, vertex
            count += 1
            row = graph.distances[vertex]
            _outdate_neighbours(edges, row[graph.first_slot :])
            for other in range(len(row)):
                row[other] = graph.absent[other]
    for k in range(0, len(graph.coordinates), 4):  # Outermost, so that these four stay in the cache for every v.
        for vertex in graph.queue[:count]:
            _add_four_squares(graph.coordinates, k, vertex, graph.distances[vertex])
    for vertex in graph.queue[:count]:
        row = graph.distances[vertex]
        _outdate_neighbours(edges, row[graph.first_slot :])
        for other in range(len(row)):
            graph.distances[other, vertex] = row[other]


@kernel
def refresh_edges(graph: Graph, edges: Edges, gamma: float) -> None:
    """Eq. 1 for each unlabelled row i: S_ik = exp(-d_ik^2 / (2 (gamma d_i)^2)), with d_i to its nearest neighbour."""
    if 8 * edges.moved.sum() > len(edges.moved):  # Whole rows are then cheaper than scattered columns.
        edges.nearest[:] = OUTDATED
    else:
        for vertex in range(len(edges.moved)):
            if edges.moved[vertex]:
                _set_column(graph, edges, vertex)
    edges.moved[:] = False
    for slot, label in enumerate(graph.labels):
        if label == UNLABELLED and edges.nearest[slot] == OUTDATED:
            _set_row(graph, edges, slot, gamma)


@kernel
def _add_four_squares(coordinates: Array, k: int, vertex: int, row: Array) -> None:
    a, b, c, d = coordinates[k], coordinates[k + 1], coordinates[k + 2], coordinates[k + 3]
    a0, b0, c0, d0 = a[vertex], b[vertex], c[vertex], d[vertex]
    for other in range(len(row)):
        row[other] += (a[other] - a0) ** 2 + (b[other] - b0) ** 2 + (c[other] - c0) ** 2 + (d[other] - d0) ** 2


@kernel
def _outdate_neighbours(edges: Edges, distances: Array) -> None:
    """A vertex that was, or has become, the nearest to a row changes d_i. That includes the row's own vertex."""
    nearest = edges.nearest
    for slot in range(len(nearest)):
        nearest[slot] = nearest.dtype.type(OUTDATED) if distances[slot] <= nearest[slot] else nearest[slot]


@kernel
def _set_column(graph: Graph, edges: Edges, vertex: int) -> None:
    distances, column = graph.distances[vertex, graph.first_slot :], edges.column
    for slot in range(len(column)):
        column[slot] = decay(distances[slot] * edges.exponents[slot])
    for slot in range(len(column)):
        edges.similarities[slot, vertex] = column[slot]


@kernel
def _set_row(graph: Graph, edges: Edges, slot: int, gamma: float) -> None:
    real, vertex = edges.nearest.dtype.type, graph.first_slot + slot
    distances, out, nearest = graph.distances[vertex], edges.similarities[slot], real(FAR)
    distances[vertex] = FAR
    for other in range(len(distances)):
        nearest = smaller(distances[other], nearest)
    distances[vertex] = 0
    exponent = real(1 / max(2 * gamma**2 * nearest, 1e-18))
    edges.nearest[slot], edges.exponents[slot] = nearest, exponent
    for other in range(len(out)):
        out[other] = decay(distances[other] * exponent)


# Steps 1 and 2 of an OSNN update: the centres (SLVQ, Eq. 6) and their widths (Eq. 7).


@kernel
def move_centres(graph: Graph, regions: Regions, H: int, L: int, U: int) -> float:
    """Eq. 6, where U = 0 leaves the unlabelled rows out. Returns the total distance moved."""
    _assign_regions(graph, regions, U > 0)
    _sum_regions(graph, regions, H, U > 0)
    moved = 0.0
    for j in range(H):
        n_labelled, n_unlabelled = _margin(regions.class_counts[j], regions.majority[j]), regions.unlabelled_counts[j]
        if n_labelled == 0 and n_unlabelled == 0:
            continue
        # With one kind of term, L or U cancels. Leaving it out keeps rounding from moving the centre.
        a, b = (1 / L, 1 / U) if n_labelled and n_unlabelled else (1.0, 1.0)
        target, shift = regions.labelled_sums[j], 0.0
        for k in range(len(target)):
            target[k] = (a * target[k] + b * regions.unlabelled_sums[j, k]) / (a * n_labelled + b * n_unlabelled)
        for k in range(len(target)):
            shift += (target[k] - graph.points[j, k]) ** 2
        if shift > 0:
            place_vertex(graph, j, target)
            moved += math.sqrt(shift)
    return moved


@kernel
def set_widths(graph: Graph, exponents: Array, H: int, beta: float) -> None:
    """Eq. 7: beta times the mean distance to all centres."""
    for j in range(H):
        row, total = graph.distances[j], exponents.dtype.type(0)
        for k in range(H):
            total += np.sqrt(row[k])
        width = beta * total / H
        exponents[j] = 0.5 / width**2 if width >= 1e-12 else 0.5


@kernel
def _assign_regions(graph: Graph, regions: Regions, with_unlabelled: bool) -> None:
    """Each slot's nearest centre, the first among equals. Two reductions vectorise where one argmin would not."""
    for slot, label in enumerate(graph.labels):
        if label >= 0 or (label == UNLABELLED and with_unlabelled):
            row = graph.distances[graph.first_slot + slot, : graph.first_slot]
            least, last = row[0], np.int32(len(row) - 1)
            first = last  # A valid index whatever the distances are.
            for j in range(len(row)):
                least = smaller(row[j], least)
            for j in range(len(row)):
                first = min(first, np.int32(j) if row[j] == least else last)
            regions.nearest[slot] = first


@kernel
def _sum_regions(graph: Graph, regions: Regions, H: int, with_unlabelled: bool) -> None:
    """Per region: sum_A x - sum_B x, or nothing if no class outnumbers the rest, and sum_Q x."""
    regions.class_counts[:] = 0
    regions.unlabelled_counts[:] = 0
    regions.labelled_sums[:] = 0
    regions.unlabelled_sums[:] = 0
    for slot, label in enumerate(graph.labels):
        if label >= 0:
            regions.class_counts[regions.nearest[slot], label] += 1
    for j in range(H):
        regions.majority[j] = regions.class_counts[j].argmax()
    for slot, label in enumerate(graph.labels):
        j, point = regions.nearest[slot], graph.points[graph.first_slot + slot]
        if label >= 0 and _margin(regions.class_counts[j], regions.majority[j]):
            sign = 1.0 if label == regions.majority[j] else -1.0
            for k in range(len(point)):
                regions.labelled_sums[j, k] += sign * point[k]
        elif label == UNLABELLED and with_unlabelled:
            regions.unlabelled_counts[j] += 1
            for k in range(len(point)):
                regions.unlabelled_sums[j, k] += point[k]


@kernel
def _margin(class_counts: Array, majority: int) -> int:
    """n_A - n_B, where B is every class but the commonest."""
    margin = 2 * class_counts[majority]
    for count in class_counts:
        margin -= count
    return max(int(margin), 0)


# Steps 3 and 4 of an OSNN update, for one output: the pseudo-labels and the Newton direction.

_FACTORINGS = 12  # Tries at a Cholesky factor, each with ten times the ridge.


@kernel
def activate(graph: Graph, phi: Array, exponents: Array, H: int) -> None:
    """phi_j(v) = exp(-|v - c_j|^2 / (2 s_j^2)) for every vertex."""
    for j in range(H):
        distances, out, exponent = graph.distances[j], phi[j], exponents[j]
        for vertex in range(len(out)):
            out[vertex] = decay(distances[vertex] * exponent)


@kernel
def set_outputs(graph: Graph, fit: Fit, w: Array, positive: int) -> None:
    """z, f and t for every vertex. Each slot's target starts as its t."""
    combine(w, fit.phi, 0, fit.z)
    for vertex in range(len(fit.z)):
        fit.outputs[vertex] = fit.values[vertex] = sigmoid(fit.z[vertex], fit.z.dtype.type(1))
    for slot, label in enumerate(graph.labels):
        if label >= 0:
            fit.values[graph.first_slot + slot] = label == positive
        fit.targets[slot] = fit.values[graph.first_slot + slot]


@hot_kernel
def sigmoid(z: Any, one: Any) -> Any:
    """f = 1 / (1 + exp(-z)), in the precision of `one`."""
    tail = decay(abs(z))
    return (one if z >= 0 else tail) / (one + tail)


@kernel
def set_pseudo_labels(graph: Graph, fit: Fit, similarities: Array) -> None:
    """Eq. 8: u_i is the mean of t over all vertices, weighted by S_ik."""
    real, values = fit.z.dtype.type, fit.values
    for slot, label in enumerate(graph.labels):
        if label == UNLABELLED:
            row, weighted, total = similarities[slot], real(0), real(0)
            for vertex in range(len(row)):
                weighted += row[vertex] * values[vertex]
                total += row[vertex]
            fit.targets[slot] = weighted / total


@kernel
def set_gradient(graph: Graph, fit: Fit, w: Array, ridge: float, labelled: float, unlabelled: float) -> None:
    """g = sum_i a_i (f_i - t_i) phi_i + (alpha / N) w, where a_i is `labelled` (1/L) or `unlabelled` (lambda/U)."""
    fit.kind_weights[0], fit.kind_weights[1] = labelled, unlabelled
    for slot, label in enumerate(graph.labels):
        fit.loss_weights[slot] = labelled if label >= 0 else unlabelled if label == UNLABELLED else 0.0
        fit.residuals[slot] = fit.loss_weights[slot] * (fit.outputs[graph.first_slot + slot] - fit.targets[slot])
    for j in range(len(w)):
        fit.gradient[j] = _dot(fit.residuals, fit.phi[j, graph.first_slot :]) + ridge * w[j]


@kernel
def set_hessian_root(graph: Graph, fit: Fit, H: int, L: int, U: int) -> int:
    """Fill R so that M = R R' + (alpha / N) I, and return its number of columns. As printed, M has no lambda."""
    used = 0
    for slot, label in enumerate(graph.labels):
        if label >= 0 or (label == UNLABELLED and U > 0):
            f = fit.outputs[graph.first_slot + slot]
            fit.roots[used], fit.used_slots[used] = math.sqrt(f * (1 - f) / (L if label >= 0 else U)), slot
            used += 1
    for j in range(H):
        phi, out = fit.phi[j, graph.first_slot :], fit.R[j]
        if fit.used_slots[used - 1] == used - 1:  # No slot is skipped, so the loop can vectorise.
            for i in range(used):
                out[i] = phi[i] * fit.roots[i]
        else:
            for i in range(used):
                out[i] = phi[fit.used_slots[i]] * fit.roots[i]
    return used


@kernel
def set_direction(fit: Fit, H: int, columns: int, ridge: float) -> None:
    """Solve M p = g by Cholesky, in the space of the centres or of the window, whichever is smaller."""
    size, g, p = min(H, columns), fit.gradient[:H], fit.direction[:H]
    for _ in range(_FACTORINGS):
        gram(fit.R, H, columns, columns >= H, fit.M, fit.integers, fit.one_zero)
        for i in range(size):
            fit.M[i, i] += ridge
        if cholesky(fit.M, size, fit.integers):
            break
        ridge *= 10  # Rounding has swamped a tiny alpha.
    if columns >= H:
        for j in range(H):
            p[j] = g[j]
        _substitute(fit.M, p)
    else:  # Woodbury: p = (g - R (R'R + r I)^-1 R' g) / r
        dual = fit.dual[:columns]
        combine(g, fit.R, 0, dual)
        _substitute(fit.M, dual)
        for j in range(H):
            p[j] = (g[j] - _dot(dual, fit.R[j])) / ridge


@kernel
def _substitute(factor: Array, b: Array) -> None:
    """Overwrite b with the solution of F F' x = b, for a lower triangular F."""
    for i in range(len(b)):
        b[i] = (b[i] - _dot(b[:i], factor[i])) / factor[i, i]
    for i in range(len(b) - 1, -1, -1):
        row = factor[i]
        solved = b[i] = b[i] / row[i]
        for k in range(i):
            b[k] -= solved * row[k]


@kernel
def combine(coefficients: Array, rows: Array, first_column: int, out: Array) -> None:
    """out = sum_j coefficients_j rows[j, first_column:]"""
    out[:] = 0
    for j in range(len(coefficients)):
        coefficient, row = out.dtype.type(coefficients[j]), rows[j, first_column:]
        for i in range(len(out)):
            out[i] += coefficient * row[i]


@inlined
def _dot(a: Array, b: Array) -> Any:
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


# Step 5 of an OSNN update: the loss (Eq. 2) along the Newton direction p, and the search for a step that lowers it.

_BLOCK = 512  # So many factors of at most 2 cannot overflow.


@kernel
def search_line(
    graph: Graph, edges: Edges, fit: Fit, w: Array, ridge: float, smallest_step: float, recompute: bool
) -> float:
    """Take the first of the steps 1, 1/2, ... that lowers the loss, and return it; 0 if none does."""
    combine(fit.direction[: len(w)], fit.phi, graph.first_slot, fit.slope)
    if recompute:
        combine(fit.direction[: len(w)], fit.phi, 0, fit.centre_slope)
    before, eta = loss(graph, fit, w, ridge, 0.0), 1.0
    while eta > smallest_step:
        if recompute and _set_candidate_outputs(graph, fit, eta):  # The smallest steps often change none.
            set_pseudo_labels(graph, fit, edges.similarities)
        if loss(graph, fit, w, ridge, eta) < before:
            for j in range(len(w)):
                w[j] -= eta * fit.direction[j]
            return eta
        eta /= 2
    return 0.0


@kernel
def loss(graph: Graph, fit: Fit, w: Array, ridge: float, eta: float) -> float:
    """Eq. 2 at w - eta p: alpha/(2N) |w|^2 + (1/L) sum_labelled CE(y, f) + (lambda/U) sum_unlabelled CE(u, f).

    One running total takes all the terms. Another order would round otherwise, and so tip some close searches.
    """
    total = _penalty(w, fit.direction, eta, ridge)
    for start in range(0, len(graph.labels), _BLOCK):
        total = _add_cross_entropies(total, graph, fit, eta, start)
    return total


@hot_kernel
def _penalty(w: Array, p: Array, eta: float, ridge: float) -> float:
    """alpha/(2N) |w - eta p|^2"""
    penalty = 0.0
    for j in range(len(w)):
        penalty += 0.5 * ridge * (w[j] - eta * p[j]) ** 2
    return penalty


@hot_kernel
def _add_cross_entropies(total: float, graph: Graph, fit: Fit, eta: float, start: int) -> float:
    """For a block of slots, CE(t, f) = max(z, 0) - t z + ln(1 + exp(-|z|)), each weighed by 1/L or lambda/U.

    Rows of one kind share their weight, so one logarithm of a product serves them all.
    """
    labels, weights, targets = graph.labels[start : start + _BLOCK], fit.loss_weights[start:], fit.targets[start:]
    logits, slope = fit.z[graph.first_slot + start :], fit.slope[start:]
    of_labelled = of_unlabelled = 1.0
    for i in range(len(labels)):
        z = logits[i] - eta * slope[i]
        total += weights[i] * (max(z, 0.0) - targets[i] * z)
        factor = 1 + decay(abs(z))
        of_labelled *= factor if labels[i] >= 0 else 1.0
        of_unlabelled *= factor if labels[i] == UNLABELLED else 1.0
    one_over_L, lambda_over_U = fit.kind_weights[0], fit.kind_weights[1]
    total += one_over_L * math.log(of_labelled) + lambda_over_U * math.log(of_unlabelled)
    return total


@kernel
def _set_candidate_outputs(graph: Graph, fit: Fit, eta: float) -> bool:
    """t at w - eta p: f for the centres and the unlabelled rows. Labels stay. Returns whether any t has changed."""
    one, step, changes = fit.z.dtype.type(1), fit.z.dtype.type(eta), 0
    for centre in range(len(fit.centre_slope)):
        t = sigmoid(fit.z[centre] - step * fit.centre_slope[centre], one)
        changes += t != fit.values[centre]
        fit.values[centre] = t
    logits, values = fit.z[graph.first_slot :], fit.values[graph.first_slot :]
    for slot in range(len(values)):
        f = sigmoid(logits[slot] - step * fit.slope[slot], one)
        t = values[slot] if graph.labels[slot] >= 0 else f
        changes += t != values[slot]
        values[slot] = t
    return changes > 0
