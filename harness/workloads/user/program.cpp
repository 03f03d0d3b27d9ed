#include "workloads/user/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "model/units.hpp"

namespace tickproof::user {
namespace {

std::unique_ptr<Kernel> named_kernel(const KernelProgram& program, const std::string& name,
                                     const FileLine& place) {
    const std::vector<std::string> names = program.kernel_names();
    if (std::ranges::count(names, name) == 0) {
        throw place.mistake(
            fmt::format("the source has no kernel \"{}\"", name),
            names.empty() ? "It has none at all." : fmt::format("It has: {}", fmt::join(names, " ")));
    }
    return program.kernel(name);
}

// A pointer to vectors takes a buffer of their elements. A typedef or a struct cannot be checked.
bool type_agrees(const Argument& argument, const std::string& declared) {
    std::string base = declared.substr(0, declared.find('*'));
    base.erase(base.find_last_not_of(" 0123456789") + 1);
    if (base.starts_with("unsigned ")) {
        base.replace(0, std::string_view("unsigned ").size(), "u");
    }
    const ElementType* type = find_element_type(base);
    return type == nullptr || type == argument.type;
}

void require_parameter(const std::string& kernel, unsigned index, const KernelParameter& declared,
                       const Argument& argument) {
    const auto mismatch = [&](const std::string& remedy) {
        return argument.place.mistake(fmt::format("argument {} of {} is declared as `{} {}`", index + 1,
                                                  kernel, declared.type, declared.name),
                                      remedy);
    };
    if (declared.type.starts_with("image") || declared.type == "sampler_t") {
        throw mismatch("Images and samplers are not supported.");
    }
    if (!argument.name.empty() && argument.name != declared.name) {
        throw mismatch(fmt::format("The file calls it {}; keep the kernel's order.", argument.name));
    }
    if (argument.kind != declared.kind) {
        throw mismatch(fmt::format("Give it a `{}`.", declared.kind == ParameterKind::scalar  ? "value"
                                                      : declared.kind == ParameterKind::local ? "local_length"
                                                                                              : "length"));
    }
    if (!type_agrees(argument, declared.type)) {
        throw mismatch(fmt::format("The file gives it the type {}.", argument.type->name));
    }
}

void require_signature(Kernel& kernel, const std::string& name, const Description& description,
                       const FileLine& place) {
    const std::vector<std::optional<KernelParameter>> declared = kernel.parameters();
    if (declared.size() != description.arguments.size()) {
        throw place.mistake(
            fmt::format("{} takes {}, and the file gives {}", name,
                        show_count(std::ssize(declared), "argument"), description.arguments.size()),
            "Give one [[argument]] for each, in the kernel's order.");
    }
    for (unsigned index = 0; index < declared.size(); ++index) {
        const Argument& argument = description.arguments[index];
        if (declared[index]) {
            require_parameter(name, index, *declared[index], argument);
        }
        try {
            set_argument(kernel, index, argument, nullptr);
        } catch (const Error& failure) {
            throw argument.place.mistake(
                fmt::format("the driver refuses argument {}: {}", index + 1, failure.what()),
                "Check its type. Vectors and structs cannot be passed by value.");
        }
    }
}

void require_group(const DeviceLimits& device, const KernelLimits& kernel, const Description& description) {
    std::vector<std::size_t> local = description.local.items;
    const FileLine& place = local.empty() ? description.global.place : description.local.place;
    const auto& required = kernel.required_group;
    local.resize(required.size(), 1);
    if (required[0] != 0 && !std::ranges::equal(local, required)) {
        throw place.mistake(fmt::format("the kernel requires a local size of {}", fmt::join(required, " x ")),
                            "Give that as `local`.");
    }
    const std::size_t most = kernel.largest_group;
    const auto& sides = device.largest_group_sides;
    if (!std::equal(local.begin(), local.end(), sides.begin(), std::less_equal()) ||
        std::reduce(local.begin(), local.end(), std::size_t{1}, std::multiplies()) > most) {
        throw place.mistake(fmt::format("at size {}, the local size is too large", description.size),
                            fmt::format("The device allows this kernel {} work-items a group, within {}.",
                                        most, fmt::join(sides, " x ")));
    }
}

void require_memory(const Device& device, const DeviceLimits& limits, const Description& description) {
    std::uint64_t global_bytes = 0;
    std::uint64_t local_bytes = 0;
    for (const Argument& argument : description.arguments) {
        const auto require = [&](const char* what, std::uint64_t bytes, std::uint64_t limit) {
            if (bytes > limit) {
                throw argument.place.mistake(
                    fmt::format("at size {}, {} {}, and the device allows {}", description.size, what,
                                show_bytes(static_cast<double>(bytes)),
                                show_bytes(static_cast<double>(limit))),
                    "Sweep smaller sizes.");
            }
        };
        if (argument.kind == Argument::Kind::buffer) {
            global_bytes += argument.bytes();
            require("the buffer takes", argument.bytes(), device.max_buffer_bytes);
            require("the buffers up to here take", global_bytes, device.memory_bytes);
        } else if (argument.kind == Argument::Kind::local) {
            local_bytes += argument.bytes();
            require("local memory takes", local_bytes, limits.local_memory_bytes);
        }
    }
}

}  // namespace

const KernelProgram& program_of(DeviceContext& driver, const workload::UserKernel& user,
                                const Description& description) {
    // A worker has one context, and a run one workload file.
    static std::unique_ptr<KernelProgram> program;
    if (!program) {
        try {
            program = driver.build(user.source, description.options);
        } catch (const Error& failure) {
            throw description.source_place.mistake(
                failure.what(), fmt::format("Mend {}, or the build options.", user.source_file));
        }
    }
    return *program;
}

void require_fit(const Device& device, const DeviceLimits& limits, const KernelProgram& program,
                 const Description& description) {
    const auto require_kernel = [&](const std::string& name, const FileLine& place) {
        const std::unique_ptr<Kernel> kernel = named_kernel(program, name, place);
        require_signature(*kernel, name, description, place);
        require_group(limits, kernel->limits(), description);
    };
    require_memory(device, limits, description);
    require_kernel(description.kernel, description.kernel_place);
    for (const Argument& argument : description.arguments) {
        if (argument.expect && argument.expect->kind == Content::Kind::kernel) {
            if (argument.expect->name == description.kernel) {
                throw argument.expect->place.mistake("a kernel cannot be its own reference");
            }
            require_kernel(argument.expect->name, argument.expect->place);
        }
    }
}

void set_argument(Kernel& kernel, unsigned index, const Argument& argument, const Buffer* buffer) {
    if (argument.kind == Argument::Kind::buffer) {
        kernel.set_buffer(index, buffer);
    } else if (argument.kind == Argument::Kind::local) {
        kernel.set_local_memory(index, argument.bytes());
    } else {
        std::array<char, sizeof(std::uint64_t)> bytes{};
        argument.type->store(bytes.data(), argument.value);
        kernel.set_bytes(index, bytes.data(), argument.bytes());
    }
}

}  // namespace tickproof::user
