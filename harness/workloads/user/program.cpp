#include "workloads/user/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <sstream>

#include "model/units.hpp"

namespace tickproof::user {
namespace {

cl::Kernel named_kernel(const cl::Program& program, const std::string& name, const FileLine& place) {
    std::string names = program.getInfo<CL_PROGRAM_KERNEL_NAMES>();
    std::istringstream list(names);
    for (std::string known; std::getline(list, known, ';');) {
        if (known == name) {
            return {program, name.c_str()};
        }
    }
    std::ranges::replace(names, ';', ' ');
    throw place.mistake(fmt::format("the source has no kernel \"{}\"", name),
                        names.empty() ? "It has none at all." : "It has: " + names);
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

void require_parameter(const cl::Kernel& kernel, cl_uint index, const Argument& argument) {
    const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index);
    const std::string type = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index);
    const std::string name = kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index);
    const auto mismatch = [&](const std::string& remedy) {
        return argument.place.mistake(fmt::format("argument {} of {} is declared as `{} {}`", index + 1,
                                                  kernel.getInfo<CL_KERNEL_FUNCTION_NAME>(), type, name),
                                      remedy);
    };
    if (type.starts_with("image") || type == "sampler_t") {
        throw mismatch("Images and samplers are not supported.");
    }
    if (!argument.name.empty() && argument.name != name) {
        throw mismatch(fmt::format("The file calls it {}; keep the kernel's order.", argument.name));
    }
    const auto [kind, key] =
        space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? std::pair(Argument::Kind::scalar, "value")
        : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? std::pair(Argument::Kind::local, "local_length")
                                               : std::pair(Argument::Kind::buffer, "length");
    if (argument.kind != kind) {
        throw mismatch(fmt::format("Give it a `{}`.", key));
    }
    if (!type_agrees(argument, type)) {
        throw mismatch(fmt::format("The file gives it the type {}.", argument.type->name));
    }
}

void require_signature(cl::Kernel& kernel, const Description& description, const FileLine& place) {
    const cl_uint count = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
    if (count != description.arguments.size()) {
        throw place.mistake(
            fmt::format("{} takes {}, and the file gives {}", kernel.getInfo<CL_KERNEL_FUNCTION_NAME>(),
                        show_count(count, "argument"), description.arguments.size()),
            "Give one [[argument]] for each, in the kernel's order.");
    }
    for (cl_uint index = 0; index < count; ++index) {
        const Argument& argument = description.arguments[index];
        try {
            require_parameter(kernel, index, argument);
        } catch (const cl::Error& failure) {
            if (failure.err() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
                throw;
            }
        }
        try {
            set_argument(kernel, index, argument, {});
        } catch (const cl::Error& failure) {
            throw argument.place.mistake(
                fmt::format("the driver refuses argument {}: {}", index + 1, status_name(failure.err())),
                "Check its type. Vectors and structs cannot be passed by value.");
        }
    }
}

void require_group(const cl::Device& device, const cl::Kernel& kernel, const Description& description) {
    std::vector<std::size_t> local = description.local.items;
    const FileLine& place = local.empty() ? description.global.place : description.local.place;
    const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
    local.resize(required.size(), 1);
    if (required[0] != 0 && !std::ranges::equal(local, required)) {
        throw place.mistake(fmt::format("the kernel requires a local size of {}", fmt::join(required, " x ")),
                            "Give that as `local`.");
    }
    const std::size_t most = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
    const std::vector<std::size_t> sides = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    if (!std::equal(local.begin(), local.end(), sides.begin(), std::less_equal()) ||
        std::reduce(local.begin(), local.end(), std::size_t{1}, std::multiplies()) > most) {
        throw place.mistake(fmt::format("at size {}, the local size is too large", description.size),
                            fmt::format("The device allows this kernel {} work-items a group, within {}.",
                                        most, fmt::join(sides, " x ")));
    }
}

void require_memory(const cl::Device& device, const Description& description) {
    cl_ulong global_bytes = 0;
    cl_ulong local_bytes = 0;
    for (const Argument& argument : description.arguments) {
        const auto require = [&](const char* what, cl_ulong bytes, cl_ulong limit) {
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
            require("the buffer takes", argument.bytes(), device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
            require("the buffers up to here take", global_bytes, device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
        } else if (argument.kind == Argument::Kind::local) {
            local_bytes += argument.bytes();
            require("local memory takes", local_bytes, device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
        }
    }
}

}  // namespace

const cl::Program& program_of(Session& session, const Job& job, const Description& description) {
    // A worker has one session, and a run one workload file.
    static std::optional<cl::Program> program;
    if (!program) {
        try {
            program = build_program(session.context(), job.text("source"),
                                    description.options + " -cl-kernel-arg-info");
        } catch (const Error& failure) {
            throw description.source_place.mistake(
                failure.what(), fmt::format("Mend {}, or the build options.", job.text("source_file")));
        }
    }
    return *program;
}

void require_fit(Session& session, const cl::Program& program, const Description& description) {
    const auto require_kernel = [&](const std::string& name, const FileLine& place) {
        cl::Kernel kernel = named_kernel(program, name, place);
        require_signature(kernel, description, place);
        require_group(session.device(), kernel, description);
    };
    require_memory(session.device(), description);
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

void set_argument(cl::Kernel& kernel, cl_uint index, const Argument& argument, const cl::Buffer& buffer) {
    if (argument.kind == Argument::Kind::buffer) {
        kernel.setArg(index, buffer);
    } else if (argument.kind == Argument::Kind::local) {
        kernel.setArg(index, cl::Local(argument.bytes()));
    } else {
        std::array<char, sizeof(cl_ulong)> bytes{};
        argument.type->store(bytes.data(), argument.value);
        kernel.setArg(index, argument.bytes(), bytes.data());
    }
}

}  // namespace tickproof::user
