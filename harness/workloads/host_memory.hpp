#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/error.hpp"
#include "model/units.hpp"
#include "opencl/session.hpp"

namespace tickproof {

// The host's side of a transfer. Pinned memory is a mapped CL_MEM_ALLOC_HOST_PTR buffer, which a GPU can
// reach without a staging copy. Its contents start undefined.
class HostMemory {
public:
    HostMemory(Session& session, std::size_t words, bool pinned)
        : session_(session), queue_(session.queue()) {
        if (!pinned) {
            pageable_.resize(words);
            words_ = pageable_;
            return;
        }
        const std::size_t bytes = words * sizeof(cl_uint);
        if (bytes > session.device().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()) {
            throw Unsupported("the device cannot pin " + show_bytes(static_cast<double>(bytes)));
        }
        pinned_ = cl::Buffer(session.context(), CL_MEM_ALLOC_HOST_PTR, bytes);
        void* mapped = queue_.enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
        words_ = {static_cast<cl_uint*>(mapped), words};
    }
    HostMemory(const HostMemory&) = delete;
    HostMemory& operator=(const HostMemory&) = delete;

    // After a failed call, transfers may still be using the memory. The second wait keeps the unmapping out
    // of the next trial.
    ~HostMemory() {
        session_.drain();
        if (is_pinned()) {
            clEnqueueUnmapMemObject(queue_(), pinned_(), words_.data(), 0, nullptr, nullptr);
            clFinish(queue_());
        }
    }

    bool is_pinned() const { return pinned_() != nullptr; }
    std::span<cl_uint> words() const { return words_; }
    void* at(std::size_t byte) const { return std::as_writable_bytes(words_).subspan(byte).data(); }

private:
    const Session& session_;
    cl::CommandQueue queue_;
    std::vector<cl_uint> pageable_;
    cl::Buffer pinned_;
    std::span<cl_uint> words_;
};

}  // namespace tickproof
