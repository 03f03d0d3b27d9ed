#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace tickproof::layers {

// A value for each OpenCL object that the program holds. It counts the program's own references, because
// drivers reuse addresses and their reference counts include their own. Thread-safe.
template <typename Handle, typename Value>
class HandleTable {
public:
    void add(Handle handle, Value value) {
        const std::lock_guard lock(mutex_);
        entries_.insert_or_assign(handle, Entry{std::move(value)});
    }

    // An empty value for an unknown handle.
    Value find(Handle handle) const {
        const std::lock_guard lock(mutex_);
        const auto found = entries_.find(handle);
        return found == entries_.end() ? Value{} : found->second.value;
    }

    void retain(Handle handle) {
        const std::lock_guard lock(mutex_);
        if (const auto found = entries_.find(handle); found != entries_.end()) {
            ++found->second.references;
        }
    }

    // Call it before the driver's release, after which another thread may be given the same address.
    void release(Handle handle) {
        const std::lock_guard lock(mutex_);
        if (const auto found = entries_.find(handle);
            found != entries_.end() && --found->second.references == 0) {
            entries_.erase(found);
        }
    }

private:
    struct Entry {
        Value value;
        std::size_t references = 1;
    };

    mutable std::mutex mutex_;
    std::unordered_map<Handle, Entry> entries_;
};

}  // namespace tickproof::layers
