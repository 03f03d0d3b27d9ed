#include "device/cuda/objects.hpp"

#include <fmt/format.h>

#include <cstring>
#include <numeric>

namespace tickproof::cuda {

Function::Function(std::shared_ptr<CUmod_st> module, const std::string& name,
                   const std::vector<std::size_t>& sizes)
    : module_(std::move(module)), local_bytes_(sizes.size()) {
    api().cuModuleGetFunction(&function_, module_.get(), name.c_str());
    arguments_.reserve(sizes.size());
    for (const std::size_t bytes : sizes) {
        pointers_.push_back(arguments_.emplace_back(bytes).data());
    }
}

// The driver reads as many bytes as the kernel declares, and cannot check what it is given.
void Function::set_bytes(unsigned index, const void* bytes, std::size_t size) {
    if (index >= arguments_.size() || size != arguments_[index].size()) {
        throw Error(fmt::format("set argument {}", index),
                    fmt::format("the kernel has no parameter of {} bytes there", size));
    }
    std::memcpy(pointers_[index], bytes, size);
}

void Function::set_buffer(unsigned index, const Buffer* buffer) {
    set(index, buffer == nullptr ? Address{0} : address_of(buffer));
}

// Each becomes an offset into the launch's shared memory; see kernels/ptx_prelude.cl.
void Function::set_local_memory(unsigned index, std::size_t bytes) {
    constexpr std::size_t alignment = 16;
    local_bytes_.at(index) = (bytes + alignment - 1) / alignment * alignment;
    shared_bytes_ = 0;
    for (unsigned argument = 0; argument < local_bytes_.size(); ++argument) {
        if (local_bytes_[argument] > 0) {
            set<Address>(argument, shared_bytes_);
            shared_bytes_ += local_bytes_[argument];
        }
    }
}

// Over 48 KiB, a kernel must ask first.
void Function::set_dynamic_shared_memory(std::size_t bytes) {
    api().cuFuncSetAttribute(function_, function_dynamic_shared_memory, static_cast<int>(bytes));
    shared_bytes_ = bytes;
}

KernelLimits Function::limits() const {
    const auto attribute = [this](int which) {
        int value = 0;
        api().cuFuncGetAttribute(&value, which, function_);
        return static_cast<std::size_t>(value);
    };
    return {.largest_group = attribute(function_largest_block),
            .local_memory_bytes = attribute(function_shared_memory) + shared_bytes_};
}

std::vector<std::optional<KernelParameter>> Function::parameters() const {
    return std::vector<std::optional<KernelParameter>>(arguments_.size());
}

void Function::launch(const WorkSize& global, const WorkSize& local, CUstream_st* stream) {
    constexpr std::size_t usual_block = 256;
    std::array<unsigned, 3> grid{1, 1, 1};
    std::array<unsigned, 3> block{1, 1, 1};
    for (unsigned side = 0; side < global.dimensions; ++side) {
        const std::size_t items = global.items[side];
        const std::size_t threads = local.dimensions > 0 ? local.items[side]
                                    : side == 0          ? std::gcd(items, usual_block)
                                                         : 1;
        if (threads == 0 || items % threads != 0) {
            throw Error("launch a kernel",
                        fmt::format("blocks of {} do not divide {} threads", threads, items));
        }
        block[side] = static_cast<unsigned>(threads);
        grid[side] = static_cast<unsigned>(items / threads);
    }
    api().cuLaunchKernel(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                         static_cast<unsigned>(shared_bytes_), stream, pointers_.data(), nullptr);
    has_run_ = true;
}

Module::Module(const char* ptx, unsigned most_registers) : entries_(entries_of(ptx)) {
    load(ptx, most_registers);
}

Module::Module(Compiled compiled) : compiled_(std::move(compiled)), entries_(entries_of(compiled_.ptx)) {
    load((compiled_.cubin.empty() ? compiled_.ptx : compiled_.cubin).c_str(), 0);
}

void Module::load(const char* image, unsigned most_registers) {
    std::array<char, 4096> log{};
    std::array options{jit_error_log, jit_error_log_bytes, jit_most_registers};
    // The driver takes a number in place of a pointer.
    std::array<void*, options.size()> values{log.data(), std::bit_cast<void*>(log.size() - 1),
                                             std::bit_cast<void*>(std::size_t{most_registers})};
    CUmod_st* module = nullptr;
    const int status = api().cuModuleLoadDataEx.status(&module, image, most_registers > 0 ? 3 : 2,
                                                       options.data(), values.data());
    if (status != success) {
        fail("cuModuleLoadDataEx", status, log.data());
    }
    module_ = Owned<CUmod_st>(module);
}

std::vector<std::string> Module::kernel_names() const {
    std::vector<std::string> names;
    for (const auto& [name, sizes] : entries_) {
        names.push_back(name);
    }
    for (const auto& [name, symbol] : compiled_.symbols) {
        std::ranges::replace(names, symbol, name);
    }
    return names;
}

std::unique_ptr<Kernel> Module::kernel(const std::string& name) const {
    const auto entry = entries_.find(compiled_.symbols.contains(name) ? compiled_.symbols.at(name) : name);
    if (entry == entries_.end()) {
        throw Error("find the kernel " + name, "the PTX has no such entry");
    }
    return std::make_unique<Function>(module_, entry->first, entry->second);
}

}  // namespace tickproof::cuda
