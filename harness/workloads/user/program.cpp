#include "workloads/user/program.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "model/units.hpp"
#include "workloads/user/source.hpp"

namespace tickproof::user {
namespace {

std::vector<const DescribedLaunch*> all_launches(const Description& description) {
    std::vector<const DescribedLaunch*> all;
    all.reserve(description.launches.size() + description.references.size());
    for (const DescribedLaunch& launch : description.launches) {
        all.push_back(&launch);
    }
    for (const auto& [argument, reference] : description.references) {
        all.push_back(&reference);
    }
    return all;
}

std::unique_ptr<Kernel> named_kernel(const KernelProgram& program, const DescribedLaunch& launch) {
    const std::vector<std::string> names = program.kernel_names();
    if (std::ranges::count(names, launch.kernel) == 0) {
        throw launch.place.mistake(
            fmt::format("the source has no kernel \"{}\"", launch.kernel),
            names.empty() ? "It has none at all." : fmt::format("It has: {}", fmt::join(names, " ")));
    }
    return program.kernel(launch.kernel);
}

// A pointer to vectors also takes a buffer of their elements, and halves can be given as their bits. A
// typedef or a struct cannot be checked.
bool type_agrees(const Argument& argument, const std::string& declared) {
    std::string base = declared.substr(0, declared.find('*'));
    base.erase(base.find_last_not_of(' ') + 1);
    if (base.starts_with("unsigned ")) {
        base.replace(0, std::string_view("unsigned ").size(), "u");
    }
    const auto [type, lanes] = find_vector_type(base);
    const bool bits_of_halves =
        type == find_element_type("half") && argument.type == find_element_type("ushort");
    return type == nullptr || bits_of_halves ||
           (type == argument.type && (lanes == argument.lanes || argument.kind != Argument::Kind::scalar));
}

void require_parameter(const std::string& kernel, unsigned index, const KernelParameter& declared,
                       const Argument& argument, bool chosen_by_name) {
    const auto mismatch = [&](const std::string& remedy) {
        return argument.place.mistake(fmt::format("argument {} of {} is declared as `{} {}`", index + 1,
                                                  kernel, declared.type, declared.name),
                                      remedy);
    };
    if (!chosen_by_name && !argument.name.empty() && argument.name != declared.name) {
        throw mismatch(fmt::format("The file calls it {}; keep the kernel's order.", argument.name));
    }
    if (argument.kind != declared.kind) {
        constexpr std::array keys{"a `value`", "a `length`", "a `local_length`", "an `image`", "a `sampler`"};
        throw mismatch(fmt::format("Give it {}.", keys.at(static_cast<std::size_t>(declared.kind))));
    }
    if (!type_agrees(argument, declared.type)) {
        throw mismatch(argument.type == nullptr
                           ? "The file makes it a struct."
                           : fmt::format("The file gives it the type {}{}.", argument.type->name,
                                         argument.lanes > 1 ? std::to_string(argument.lanes) : ""));
    }
}

void set_argument(Kernel& kernel, unsigned index, const Argument& argument, const Buffer* memory) {
    if (argument.holds_data()) {
        kernel.set_buffer(index, memory);
    } else if (argument.kind == Argument::Kind::local) {
        kernel.set_local_memory(index, argument.bytes());
    } else if (argument.kind == Argument::Kind::sampler) {
        kernel.set_sampler(index, argument.sampler);
    } else {
        kernel.set_bytes(index, argument.value.data(), argument.value.size());
    }
}

void require_group(const DeviceLimits& device, const KernelLimits& kernel, const DescribedLaunch& launch,
                   const Point& point) {
    std::vector<std::size_t> local = launch.local.items;
    const FileLine& place = local.empty() ? launch.global.place : launch.local.place;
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
        throw place.mistake(fmt::format("the local size is too large {}", point.place()),
                            fmt::format("The device allows this kernel {} work-items a group, within {}.",
                                        most, fmt::join(sides, " x ")));
    }
}

void require_room(const FileLine& place, const Point& point, const char* what, std::uint64_t bytes,
                  std::uint64_t limit) {
    if (bytes > limit) {
        throw place.mistake(
            fmt::format("{} {} {}, and the device allows {}", what, show_bytes(static_cast<double>(bytes)),
                        point.place(), show_bytes(static_cast<double>(limit))),
            "Sweep smaller sizes.");
    }
}

std::size_t local_bytes(const Description& description, const DescribedLaunch& launch) {
    std::size_t bytes = 0;
    for (const std::size_t index : launch.arguments) {
        const Argument& argument = description.arguments[index];
        bytes += argument.kind == Argument::Kind::local ? argument.bytes() : 0;
    }
    return bytes;
}

}  // namespace

const KernelProgram& program_of(DeviceContext& driver, const workload::UserKernel& user,
                                const Description& description) {
    const bool ptx = boost::iends_with(user.source_file, ".ptx");
    ProgramSource source{.text = (ptx ? "" : line_directive(1, user.source_file)) + user.source,
                         .options = description.options,
                         .cuda_cpp = description.cuda && !ptx};
    for (const DescribedLaunch* launch :
         source.cuda_cpp ? all_launches(description) : std::vector<const DescribedLaunch*>{}) {
        source.kernels.push_back(launch->kernel);
    }
    // A worker has one context.
    static std::map<std::string, std::unique_ptr<KernelProgram>> programs;
    std::unique_ptr<KernelProgram>& program = programs[fmt::format(
        "{} {} {}", user.source_checksum, source.options, fmt::join(source.kernels, " "))];
    if (!program) {
        try {
            program = driver.build(source);
        } catch (const Error& failure) {
            throw description.source_place.mistake(
                failure.what(), failure.remedy().empty()
                                    ? fmt::format("Mend {}, or the build options.", user.source_file)
                                    : failure.remedy());
        }
    }
    return *program;
}

void require_fit(const Device& device, DeviceContext& driver, const KernelProgram& program,
                 const Description& description) {
    const Point& point = description.point;
    std::vector<std::unique_ptr<Buffer>> images;  // unlike a buffer, none may be null
    std::uint64_t global_bytes = 0;
    for (const Argument& argument : description.arguments) {
        if (argument.holds_data()) {
            require_room(argument.place, point, "the buffer takes", argument.bytes(),
                         device.max_buffer_bytes);
            require_room(argument.place, point, "the buffers up to here take",
                         global_bytes += argument.bytes(), device.memory_bytes);
        }
        images.push_back(argument.kind == Argument::Kind::image ? allocate_argument(driver, argument)
                                                                : nullptr);
    }
    const DeviceLimits limits = driver.limits();
    for (const DescribedLaunch* launch : all_launches(description)) {
        const KernelLimits needs = bound_kernel(program, description, *launch, images)->limits();
        require_group(limits, needs, *launch, point);
        // CUDA has refused too much already, and allows more than its usual limit.
        if (!description.cuda) {
            require_room(launch->place, point, "local memory takes",
                         std::max(needs.local_memory_bytes, local_bytes(description, *launch)),
                         limits.local_memory_bytes);
        }
    }
}

std::unique_ptr<Buffer> allocate_argument(DeviceContext& driver, const Argument& argument) {
    if (argument.kind == Argument::Kind::buffer) {
        return driver.allocate(argument.bytes());
    }
    try {
        return driver.allocate_image(argument.image);
    } catch (const Error& failure) {
        throw argument.place.mistake(fmt::format("the driver refuses the image: {}", failure.what()),
                                     "Try smaller sides, or another type.");
    }
}

std::unique_ptr<Kernel> bound_kernel(const KernelProgram& program, const Description& description,
                                     const DescribedLaunch& launch,
                                     std::span<const std::unique_ptr<Buffer>> memory) {
    std::unique_ptr<Kernel> kernel = named_kernel(program, launch);
    // Under CUDA, local memory is no argument.
    std::vector<std::size_t> passed = launch.arguments;
    std::erase_if(passed, [&](std::size_t index) {
        return description.cuda && description.arguments[index].kind == Argument::Kind::local;
    });
    const std::vector<std::optional<KernelParameter>> declared = kernel->parameters();
    if (declared.size() != passed.size()) {
        throw launch.place.mistake(fmt::format("{} takes {}, and the file gives {}", launch.kernel,
                                               show_count(std::ssize(declared), "argument"), passed.size()),
                                   "Give one [[argument]] for each, in the kernel's order.");
    }
    for (unsigned index = 0; index < passed.size(); ++index) {
        const Argument& argument = description.arguments[passed[index]];
        if (declared[index]) {
            require_parameter(launch.kernel, index, *declared[index], argument, launch.arguments_named);
        }
        try {
            set_argument(*kernel, index, argument, memory[passed[index]].get());
        } catch (const Error& failure) {
            throw argument.place.mistake(
                fmt::format("the driver refuses argument {}: {}", index + 1, failure.what()),
                "Check its type.");
        }
    }
    if (const std::size_t bytes = local_bytes(description, launch); description.cuda && bytes > 0) {
        try {
            kernel->set_dynamic_shared_memory(bytes);
        } catch (const Error&) {
            throw launch.place.mistake(fmt::format("the card does not give a block {} of shared memory {}",
                                                   show_bytes(static_cast<double>(bytes)),
                                                   description.point.place()));
        }
    }
    return kernel;
}

}  // namespace tickproof::user
