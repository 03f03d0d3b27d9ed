#pragma once

#include <string>

#include "tools/trace/record.hpp"

namespace tickproof {

constexpr std::string_view made_trace_device = "GPU\nPlatform\n0:0";

// The records of a program that builds, copies and launches again on every pass.
inline std::string made_trace_records() {
    std::string bytes;
    const auto add = [&bytes](const TraceRecord& record) {
        bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
    };
    add({.kind = TraceKind::process,
         .status = trace_format,
         .thread = 7,
         .size = trace_magic,
         .begin_ns = 1000});
    std::uint32_t number = trace_program_text;
    for (const std::string_view text :
         {std::string_view("program"), made_trace_device, std::string_view("scale")}) {
        add({.kind = TraceKind::text, .subject = number++, .size = text.size()});
        bytes.replace(bytes.size() - trace_text_piece_bytes, text.size(), text);
    }
    std::int64_t now_ns = 1'000'000;
    for (std::uint64_t pass = 0; pass < 12; ++pass) {
        for (const TraceKind kind :
             {TraceKind::build, TraceKind::create_kernel, TraceKind::write, TraceKind::kernel,
              TraceKind::read, TraceKind::release_kernel, TraceKind::start_up, TraceKind::allocate,
              TraceKind::wait, TraceKind::failed_call, TraceKind::enqueue}) {
            TraceRecord record{.kind = kind,
                               .thread = 7,
                               .queue = 1,
                               .device = 2,
                               .subject = 3,
                               .size = 1 << 20,
                               .begin_ns = now_ns,
                               .returned_ns = now_ns + 5000,
                               .sample = 11,
                               .whole = 13,
                               .call = TraceKind::kernel,
                               .cause = FailureCause::shape};
            if (record.is_command()) {
                const auto queued = static_cast<std::uint64_t>(now_ns) + 1000;
                record.flags = TraceRecord::stamped | TraceRecord::early_stamps | TraceRecord::in_order |
                               TraceRecord::waited_alone | TraceRecord::read_only;
                record.wait_ns = now_ns + 6000;
                record.done_ns = now_ns + 90'000;
                record.stamps = {queued, queued + 2000, queued + 9000, queued + 20'000 + 37 * pass};
            }
            add(record);
            now_ns += 100'000;
        }
    }
    return bytes;
}

}  // namespace tickproof
