#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tools/trace/record.hpp"

namespace tickproof::layers {

// A record in the file, which stays mapped while this is held.
using Slot = std::shared_ptr<TraceRecord>;

// This process's file. It is written through a shared mapping, so a record costs no system call and
// survives any end of the process. Not thread-safe.
class Journal {
public:
    // Throws if the file cannot be made.
    explicit Journal(std::string folder);

    // Empty once the file cannot grow.
    Slot append(const TraceRecord& record);

    // The text's number, or 0 when there are too many.
    std::uint32_t intern(std::string_view text);

    // The record of the kind `process`. Empty in a forked child that has recorded nothing.
    const Slot& first() const { return first_; }

    // In a forked child, whose next record then begins a file of its own.
    void leave_to_parent();

private:
    void begin_file();
    bool grow();
    Slot put(TraceRecord record);
    void put_text(std::uint32_t number, std::string_view text);

    std::string folder_;
    std::string path_;
    Slot first_;
    Slot chunk_;
    std::size_t records_ = 0;
    bool full_ = false;
    std::unordered_map<std::string, std::uint32_t> texts_;
};

std::uint32_t thread_id();

}  // namespace tickproof::layers
