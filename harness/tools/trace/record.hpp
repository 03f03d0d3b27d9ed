#pragma once

// What the tracing layer writes: one file for each process, of these records, little-endian.
// Stored traces are read for ever, so a change of layout or meaning needs a new format number.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tickproof {

// Format 2 added the kinds from `start_up` on, the last five fields, and the repeats in trace.json.
constexpr int trace_format = 2;
constexpr std::uint64_t trace_magic = 0x4543'4152'544B'4354;  // "TCKTRACE"

// Where the layer writes, and the whole of OPENCL_LAYERS as the program was given it.
constexpr const char* trace_folder_variable = "TICKPROOF_TRACE";
constexpr const char* trace_layers_variable = "TICKPROOF_TRACE_LAYERS";
// Where the CUDA injection looks for CUPTI, with colons between the folders.
constexpr const char* trace_toolkit_variable = "TICKPROOF_TRACE_TOOLKIT";

enum class TraceKind : std::uint8_t {
    unused,
    process,  // the first record: `size` is the magic, `status` the format and `thread` the process's id
    text,     // `size` more bytes of the text numbered `subject`, from `begin_ns` on
    // A launch: `subject` is the name's text, and `size` the number of work-items. `sample` stands for its
    // build, which the text `detail` describes, and `offset` for its shape: its sizes and local memory.
    kernel,
    read,  // for these five, `subject` numbers the buffer; it and `size` are 0 when unknown
    write,
    copy,
    fill,
    map,
    // `sample` stands for the source, options and devices, and `offset` for the kernels that the source
    // defines, where that is known. `subject` is the first one's name.
    build,
    create_kernel,   // `sample` stands for the build and the name, and `subject` is the name's text
    release_kernel,  // the program's last reference; `sample` as above
    create_buffer,   // from host data, otherwise like a write
    // A call that sets up the driver or a device. With a `device`, `subject` is the text of its driver's
    // version or path, and `size` its DeviceKind.
    start_up,
    allocate,     // a call that makes or frees memory
    wait,         // one that no command's record holds
    failed_call,  // `call` is the kind that it would have had, with its fields; CUDA's `detail` names the
                  // error
    enqueue,      // a CUDA call of the kind `call`, for which CUPTI has reported no command
    untraced,     // CUDA could not be traced, for the reason in the text `subject`
    dropped,      // CUPTI lost `size` records
    // Only as a `call`.
    profiling_query,
    graph,
};
constexpr std::array<std::string_view, 22> spellings(TraceKind /*tag*/) {
    return {"unused",        "process",       "text",
            "kernel",        "read",          "write",
            "copy",          "fill",          "map",
            "build",         "create_kernel", "release_kernel",
            "create_buffer", "start_up",      "allocate",
            "wait",          "failed_call",   "enqueue",
            "untraced",      "dropped",       "profiling_query",
            "graph"};
}

// What an error means, in either API.
enum class FailureCause : std::uint8_t {
    other,
    shape,  // the device cannot run the kernel with these sizes or this much local memory
    no_memory,
    device,        // work failed while it ran
    no_profiling,  // the queue was made without it
    incomplete,    // the command had not ended
};

struct TraceRecord {
    enum Flag : std::uint8_t {
        stamped = 1,       // the command completed, and the driver was asked for START and END
        early_stamps = 2,  // and for QUEUED and SUBMIT
        in_order = 4,
        waited_alone = 8,  // one wait was for this command and no other
        read_only = 16,    // kernels cannot write to the buffer
        cut_short = 32,    // of the first record: the file could not grow
        from_cupti = 64,   // START and END are on the host's clock
    };
    enum CudaFlag : std::uint8_t {
        captured = 1,     // a graph was being captured, so the call need not run anything
        shared_call = 2,  // an earlier record has the same call, as in a graph
        unflushed = 4,    // of the first record: the process did not reach its exit handlers
    };

    TraceKind kind = TraceKind::unused;
    std::uint8_t flags = 0;
    std::uint16_t refused_stamps = 0;  // one bit for each of `stamps`
    std::int32_t status = 0;           // negative if the command failed
    std::uint32_t thread = 0;
    std::uint32_t queue = 0;
    std::uint32_t device = 0;  // a text of three lines: name, platform, and PLATFORM:DEVICE
    std::uint32_t subject = 0;
    std::uint64_t size = 0;

    // CLOCK_MONOTONIC_RAW; 0 is unknown.
    std::int64_t begin_ns = 0;     // before the call
    std::int64_t returned_ns = 0;  // after it
    std::int64_t wait_ns = 0;      // when its thread began a wait that this command ended
    std::int64_t done_ns = 0;      // when it was known to be complete

    std::array<std::uint64_t, 4> stamps{};  // QUEUED, SUBMIT, START and END, as the driver gave them

    std::uint64_t offset = 0;
    std::uint64_t sample = 0;  // a hash of parts of the data written, or 0
    std::uint64_t whole = 0;   // a hash of all of it, or 0

    std::uint32_t detail = 0;  // a text
    TraceKind call = TraceKind::unused;
    FailureCause cause = FailureCause::other;
    std::uint8_t cuda_flags = 0;
    std::uint8_t spare = 0;

    bool has(Flag flag) const { return (flags & flag) != 0; }
    bool has(CudaFlag flag) const { return (cuda_flags & flag) != 0; }
    bool is_command() const { return kind >= TraceKind::kernel && kind <= TraceKind::map; }
    // Whether `begin_ns` and `returned_ns` are a call of the program's that no other record has.
    bool is_call() const {
        return kind >= TraceKind::kernel && kind <= TraceKind::enqueue && kind != TraceKind::release_kernel &&
               begin_ns != 0 && !has(shared_call);
    }
};
static_assert(sizeof(TraceRecord) == 128);

constexpr std::size_t trace_text_offset = offsetof(TraceRecord, begin_ns);
constexpr std::size_t trace_text_piece_bytes = sizeof(TraceRecord) - trace_text_offset;
constexpr std::size_t trace_text_limit_bytes = 1024;
constexpr std::size_t trace_text_limit = 65'536;  // texts in a process; number 0 is the empty one
constexpr std::uint32_t trace_program_text = 1;

}  // namespace tickproof
