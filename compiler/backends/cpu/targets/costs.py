"""Every threshold that trades speed, code size and build time. None changes a result."""

from __future__ import annotations

from lanecl.hints import NamedTuple


class Costs(NamedTuple):
    """Each target gives its values, with what they rest on. Sizes are in bytes."""

    # Build time
    long_kernel: int  # operations, from which a small first launch gets baseline code
    largest_inlined: int  # unoptimised instructions of a kernel
    largest_stack_frame: int  # of a function that stays a call; scratch memory holds larger ones
    unroll_general: int  # loops up to this size, in LLVM's units, are unrolled in full
    unroll_tuned: int
    unroll_count: int  # the most copies of a loop that is unrolled in part
    unroll_partly: int  # and their size together
    many_branches: int  # from which LLVM's quadratic passes are left out
    many_loops: int  # the same, for its strength reduction
    region_copies: int  # of a block that follows skipped barriers
    # Lanes, or width 1
    short_row: int  # work-items, up to which lanes would be mostly empty
    loop_weight: int  # how often a loop is taken to repeat
    vector_access: int  # the size from which lanes must transpose an access
    wide_access: int  # the same, within a loop
    bytes_an_operation: int  # transposed; beyond that, lanes lose
    operations_an_access: int  # in a loop over a segment; up to that, gathers lose
    loop_operations: int  # that any loop has
    mostly_segments: float  # the share of the work from which such loops decide
    mostly_rows: float  # the same, for loops over a row
    issued_together: int  # vector operations in a cycle
    latency: int  # of floating-point operations and products, in cycles
    lanes_overhead: float  # on a kernel's own full vectors, when they are split and widened again
    private_group_memory: int  # the most local memory that a group of one keeps for each lane
    # The lane axis
    scattered_access: int  # in operations
    other_axis_gain: float  # the factor that lanes along y or z must promise
    other_axis_gain_unsized: float  # the same, if that axis may prove short
    exchanged_span: int  # the least work-items along it that a thread takes together
    # Tiles
    most_vectors: int  # where rows share loads, or loops only compute
    usual_vectors: int
    widest_tiled_sub_group: int  # wider ones run one at a time
    largest_body: int  # vector instructions
    region_size: int  # what each of a kernel's regions adds to that
    divergence_registers: int  # that a divergent loop takes
    register_overuse: float  # the factor by which a loop's values may exceed the registers
    crowded: float  # the share of the registers from which straight code gets two vectors at most
    despite_spills: tuple[tuple[float, int], ...]  # up to this share carried, so many vectors
    long_chain: int  # floating-point operations, from which LLVM must not reorder the vectors
    masked_vectors: int  # side by side, where each has several masks for the borders
    left_over: float  # the share of a group that may miss its tiles
    rows_share: float  # of the loads, from which a tile takes several rows
    shared_row_parts: int  # the most vectors in each of its rows then
    tiles_in_a_row: int  # from which a tile's lanes are taken to have one quotient
    spilled_sum: int  # operations for each sum that has no register
    memory_operands: bool  # then values from before a loop need no register
    kept_constants: int  # the most registers that are set aside for constants
    widest_guess: int  # the distance between lanes' values up to which they may be taken to agree
    shuffled_in_registers: int  # lanes, where each picks its own source; more are gathered
    mostly_divergent: float  # of a long body's work, from which its guesses would gain little
    least_row: int  # the divisor from which an access tests whether its lanes have one quotient
    # Control flow
    cheap_block: int  # operations that run with no lane active rather than behind a test
    division: int  # in such operations
    intrinsic: int
    blended_bytes: float  # for each operation of a loop, from which its exit is behind a test
    selects_bits: bool  # in one instruction, which also makes a majority cheap
    reads_signs: bool  # blends and tests of masks do; otherwise they take a mask as it is
    case_chain: int  # cases that are tested in a row rather than bisected
    recomputed: int  # instructions that are repeated after a barrier, to spare saving a value
    rounds_before_yield: int
    # Memory
    prefers_gathers: bool  # and scatters, to an access for each lane
    table_permutes: int  # the most that replace a load for each lane from a small table
    gather_permutes: int  # the same, for the processor's own gather in tuned code
    unrolled_copy: int  # pieces
    chosen_variables: int  # that a pointer may lead to, for them to leave memory
    joined_accesses: int  # neighbouring elements
    transposed_from: int  # a lane's bytes, from which it is moved alone rather than by shuffles
    interleaves_pairs: bool  # as cheaply as single elements, in a transposition
    interchanged_stride: int  # the least
    interchanged_loops: int  # the most in a kernel
    blocked_rows: int  # the least that a group must have for them to take turns at a loop
    blocked_work: int  # of each turn, as a multiple of what the barrier costs
    mostly_walked: float  # of a local array's accesses, from which it is split into planes
    cache_line: int
    aliased_stride: int  # at which lines fall into the same set of the first-level cache
    unforeseen_stride: int  # from which the processor does not fetch ahead
    unforeseen_rows: int  # the same, for rows that are walked side by side
    iterations_ahead: int
    segment_lines_ahead: int
    lines_fetched: int  # for one vector
    smallest_streamed: int  # of one store
    streaming_tried: int  # of a launch's output
    streaming_preferred: int
    # The shares of a kernel's vector operations from which the tuner times other widths
    mostly_scattered: float
    mostly_transposed: float
    mostly_narrow: float
    fewest_halved: int  # lanes, from which it times half as many for doubles
