// One workgroup scores one hypothesis. The layouts are those of batch.rs.

const THREADS = 64u;

// Eight colour ranges.
struct Ranges { low: vec4f, high: vec4f }
struct Point { position: vec4f, ranges: Ranges }
struct Job { shape: vec3u, first_node: u32, first_point: u32, point_count: u32 }
// Its rows take a point from the camera's frame to the grid's cells.
struct Hypothesis { rows: mat3x4f, job: u32 }

@group(0) @binding(0) var<storage> nodes: array<Ranges>;
@group(0) @binding(1) var<storage> points: array<Point>;
@group(0) @binding(2) var<storage> jobs: array<Job>;
@group(0) @binding(3) var<storage> hypotheses: array<Hypothesis>;
@group(0) @binding(4) var<storage, read_write> scores: array<f32>;

var<workgroup> sums: array<f32, THREADS>;

fn along_x(node: u32, share: f32, ranges: Ranges) -> f32 {
    let low = mix(nodes[node].low, nodes[node + 1].low, share);
    let high = mix(nodes[node].high, nodes[node + 1].high, share);
    return dot(low, ranges.low) + dot(high, ranges.high);
}

fn likelihood(job: Job, cells: vec3f, ranges: Ranges) -> f32 {
    if !(all(cells >= vec3f(0.0)) && all(cells < vec3f(job.shape - 1))) {
        return 0.0;
    }
    let whole = vec3u(cells);
    let share = fract(cells);
    let row = job.shape.x;
    let layer = row * job.shape.y;
    let node = job.first_node + whole.z * layer + whole.y * row + whole.x;
    let near = mix(along_x(node, share.x, ranges), along_x(node + row, share.x, ranges), share.y);
    let far = mix(along_x(node + layer, share.x, ranges), along_x(node + layer + row, share.x, ranges), share.y);
    return mix(near, far, share.z);
}

@compute @workgroup_size(THREADS)
fn score(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    // The few groups past the end score the last hypothesis again, since every thread must reach the barriers.
    let number = group.y * groups.x + group.x;
    let last = arrayLength(&scores) - 1;
    let hypothesis = hypotheses[min(number, last)];
    let job = jobs[hypothesis.job];
    var sum = 0.0;
    for (var index = thread; index < job.point_count; index += THREADS) {
        let point = points[job.first_point + index];
        sum += likelihood(job, point.position * hypothesis.rows, point.ranges);
    }
    sums[thread] = sum;
    for (var half = THREADS / 2; half > 0; half /= 2) {
        workgroupBarrier();
        if thread < half {
            sums[thread] += sums[thread + half];
        }
    }
    if thread == 0 && number <= last {
        scores[number] = sums[0];
    }
}
