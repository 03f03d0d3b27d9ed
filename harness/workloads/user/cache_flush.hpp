#pragma once

#include "opencl/session.hpp"

namespace tickproof::user {

// Empties the device's caches by reading a buffer that none of them holds. Reading leaves no dirty lines,
// whose write-back the next kernel would pay for.
class CacheFlush {
public:
    CacheFlush(Session& session, const Device& device);

    std::size_t bytes() const { return bytes_; }
    void run();

private:
    Session& session_;
    std::size_t bytes_;
    cl::Buffer buffer_;
    cl::Kernel kernel_;
    std::size_t group_;
};

}  // namespace tickproof::user
