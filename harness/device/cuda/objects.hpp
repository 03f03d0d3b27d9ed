// The seam's memory, kernels and programs under CUDA.
#pragma once

#include "device/backend.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/cuda/ptx.hpp"

namespace tickproof::cuda {

class DeviceMemory final : public Buffer {
public:
    explicit DeviceMemory(std::size_t bytes) { driver_.cuMemAlloc_v2(&address_, bytes); }
    DeviceMemory(const DeviceMemory&) = delete;
    DeviceMemory& operator=(const DeviceMemory&) = delete;
    ~DeviceMemory() override { driver_.cuMemFree_v2.status(address_); }

    Address address() const { return address_; }

private:
    const Driver& driver_ = api();
    Address address_ = 0;
};

inline Address address_of(const Buffer* buffer, Region region = {}) {
    return static_cast<const DeviceMemory*>(buffer)->address() + region.offset;
}

class Function final : public Kernel {
public:
    Function(std::shared_ptr<CUmod_st> module, const std::string& name,
             const std::vector<std::size_t>& sizes);

    void set_bytes(unsigned index, const void* bytes, std::size_t size) override;
    void set_buffer(unsigned index, const Buffer* buffer) override;
    void set_local_memory(unsigned index, std::size_t bytes) override;
    void set_dynamic_shared_memory(std::size_t bytes) override;
    KernelLimits limits() const override;
    std::vector<std::optional<KernelParameter>> parameters() const override;

    void launch(const WorkSize& global, const WorkSize& local, CUstream_st* stream);

    // A first launch may load code or grow the stack, and for that the driver waits for all running work.
    bool has_run() const { return has_run_; }

private:
    std::shared_ptr<CUmod_st> module_;
    CUfunc_st* function_ = nullptr;
    std::vector<std::vector<std::byte>> arguments_;
    std::vector<void*> pointers_;
    std::vector<std::size_t> local_bytes_;
    std::size_t shared_bytes_ = 0;
    bool has_run_ = false;
};

class Module final : public KernelProgram {
public:
    // Compiles the PTX, or finds it in the driver's cache. Zero leaves the registers to the driver. Throws
    // Error with the compiler's log.
    explicit Module(const char* ptx, unsigned most_registers = 0);
    explicit Module(Compiled compiled);

    std::vector<std::string> kernel_names() const override;
    std::string compiler() const override { return compiled_.compiler; }
    std::unique_ptr<Kernel> kernel(const std::string& name) const override;

private:
    void load(const char* image, unsigned most_registers);

    Compiled compiled_;  // empty for PTX
    std::shared_ptr<CUmod_st> module_;
    Entries entries_;
};

}  // namespace tickproof::cuda
