#include "tools/trace/layer/journal.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "system/time.hpp"

namespace tickproof::layers {
namespace {

// Enough to make the system calls of growing negligible, and little for a process that launches nothing.
constexpr std::size_t chunk_records = 2048;
constexpr std::size_t chunk_bytes = chunk_records * sizeof(TraceRecord);

thread_local std::uint32_t known_thread_id = 0;

// The file is open only here, since a program may close or count its descriptors.
void* map_chunk(const std::string& path, off_t offset) {
    // Passing the limit would raise SIGXFSZ in the program.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + chunk_bytes > limit.rlim_cur) {
        return MAP_FAILED;
    }
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC | (offset == 0 ? O_CREAT | O_EXCL : 0), 0666);
    if (file < 0) {
        return MAP_FAILED;
    }
    // With the blocks reserved, a full disk is an error here and not SIGBUS later.
    void* chunk = posix_fallocate(file, offset, chunk_bytes) == 0
                      ? mmap(nullptr, chunk_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset)
                      : MAP_FAILED;
    close(file);
    return chunk;
}

}  // namespace

std::uint32_t thread_id() {
    if (known_thread_id == 0) {
        known_thread_id = static_cast<std::uint32_t>(gettid());
    }
    return known_thread_id;
}

Journal::Journal(std::string folder) : folder_(std::move(folder)) {
    intern(program_invocation_short_name);
    if (full_) {
        throw std::runtime_error("cannot write " + path_);
    }
}

Slot Journal::append(const TraceRecord& record) {
    if (path_.empty()) {
        begin_file();
    }
    return put(record);
}

std::uint32_t Journal::intern(std::string_view text) {
    if (path_.empty()) {
        begin_file();
    }
    const std::string key(text.substr(0, trace_text_limit_bytes));
    if (const auto known = texts_.find(key); known != texts_.end()) {
        return known->second;
    }
    const auto number = static_cast<std::uint32_t>(texts_.size() + 1);
    if (number >= trace_text_limit) {
        return 0;
    }
    texts_.emplace(key, number);
    put_text(number, key);
    return number;
}

void Journal::leave_to_parent() {
    path_.clear();
    first_ = chunk_ = nullptr;
    records_ = 0;
    full_ = false;
    known_thread_id = 0;
}

void Journal::begin_file() {
    // The time sets the file apart from one of the same process before an exec.
    const std::int64_t begin_ns = host_now_ns();
    path_ = folder_ + "/" + std::to_string(begin_ns) + "-" + std::to_string(getpid()) + ".records";
    first_ = put({.kind = TraceKind::process,
                  .status = trace_format,
                  .thread = static_cast<std::uint32_t>(getpid()),
                  .size = trace_magic,
                  .begin_ns = begin_ns});
    for (const auto& [text, number] : texts_) {
        put_text(number, text);
    }
}

bool Journal::grow() {
    const int callers_error = errno;
    void* chunk = map_chunk(path_, static_cast<off_t>(records_ * sizeof(TraceRecord)));
    if (chunk != MAP_FAILED) {
        // One call is cheaper than a fault for each page. An older kernel refuses it, at no loss.
        madvise(chunk, chunk_bytes, MADV_POPULATE_WRITE);
        chunk_ = Slot(static_cast<TraceRecord*>(chunk), [](TraceRecord* all) { munmap(all, chunk_bytes); });
    } else if (first_) {
        first_->flags |= TraceRecord::cut_short;
    }
    errno = callers_error;
    return chunk != MAP_FAILED;
}

Slot Journal::put(TraceRecord record) {
    full_ = full_ || (records_ % chunk_records == 0 && !grow());
    if (full_) {
        return nullptr;
    }
    TraceRecord* place = chunk_.get() + records_++ % chunk_records;
    // The kind goes in last, so that a kill leaves a whole record or none.
    const TraceKind kind = std::exchange(record.kind, TraceKind::unused);
    *place = record;
    std::atomic_thread_fence(std::memory_order_release);
    place->kind = kind;
    return {chunk_, place};
}

void Journal::put_text(std::uint32_t number, std::string_view text) {
    for (std::size_t at = 0; at < text.size(); at += trace_text_piece_bytes) {
        const std::string_view piece = text.substr(at, trace_text_piece_bytes);
        TraceRecord record{.kind = TraceKind::text, .subject = number, .size = piece.size()};
        std::memcpy(reinterpret_cast<char*>(&record) + trace_text_offset, piece.data(), piece.size());
        put(record);
    }
}

}  // namespace tickproof::layers
