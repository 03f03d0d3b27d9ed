// libcuda.so.1, loaded at run time, and owners for its objects.
#pragma once

#include <memory>
#include <string>

#include "device/cuda/calls.hpp"
#include "model/error.hpp"
#include "system/libraries.hpp"

namespace tickproof::cuda {

// Plain libcuda.so may be the toolkit's stub.
constexpr const char* library_name = "libcuda.so.1";

// After such a status the context is lost, and every call gives it again.
bool is_sticky(int status);

// Throws DeviceLost for a sticky status, Unsupported for what the device cannot do, and else an Error with
// the remedy.
[[noreturn]] void fail(const char* call, int status, const std::string& log = {});

template <typename... Parameters>
class Call {
public:
    Call(const SharedLibrary& library, const char* name)
        : name_(name), entry_(library.find<int(Parameters...)>(name)) {}

    void operator()(Parameters... arguments) const {
        if (const int result = status(arguments...); result != success) {
            fail(name_, result);
        }
    }

    // A driver that is too old for the call does not support it.
    int status(Parameters... arguments) const noexcept {
        return entry_ == nullptr ? error_not_supported : entry_(arguments...);
    }

    const void* address() const { return reinterpret_cast<const void*>(entry_); }

private:
    const char* name_;
    int (*entry_)(Parameters...);
};

struct Driver {
    SharedLibrary library;
#define TICKPROOF_DECLARE_CALL(name, ...) Call<__VA_ARGS__> name{library, #name};
    TICKPROOF_CUDA_CALLS(TICKPROOF_DECLARE_CALL)
#undef TICKPROOF_DECLARE_CALL
};

// Loads the library on first use, and initialises nothing. Throws Error.
const Driver& api();

int device_attribute(int attribute, int device);

// Failures are ignored: after a sticky error nothing can be released.
struct Release {
    void operator()(CUctx_st* context) const { api().cuCtxDestroy_v2.status(context); }
    void operator()(CUevent_st* event) const { api().cuEventDestroy_v2.status(event); }
    void operator()(CUgraph_st* graph) const { api().cuGraphDestroy.status(graph); }
    void operator()(CUgraphExec_st* graph) const { api().cuGraphExecDestroy.status(graph); }
    void operator()(CUmod_st* module) const { api().cuModuleUnload.status(module); }
    void operator()(CUstream_st* stream) const { api().cuStreamDestroy_v2.status(stream); }
    void operator()(void* pinned_memory) const { api().cuMemFreeHost.status(pinned_memory); }
};

template <typename Object>
using Owned = std::unique_ptr<Object, Release>;

// For a call whose first parameter receives the new object.
template <typename Object, typename... Parameters>
Owned<Object> create(const Call<Object**, Parameters...>& call,
                     std::type_identity_t<Parameters>... arguments) {
    Object* object = nullptr;
    call(&object, arguments...);
    return Owned<Object>(object);
}

// What `enqueue` puts into the stream, as a graph.
Owned<CUgraph_st> capture(CUstream_st* stream, const auto& enqueue) {
    CUgraph_st* graph = nullptr;
    api().cuStreamBeginCapture_v2(stream, capture_this_thread);
    enqueue();
    api().cuStreamEndCapture(stream, &graph);
    return Owned<CUgraph_st>(graph);
}

}  // namespace tickproof::cuda
