#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "device/opencl/layer/layer.hpp"
#include "device/operation.hpp"

namespace tickproof::layers {

// What the many clEnqueue* calls have in common.
struct Enqueue {
    CommandType type = CommandType::kernel;
    cl_command_queue queue = nullptr;
    cl_kernel kernel = nullptr;
    bool blocking = false;
    cl_uint wait_count = 0;
    const cl_event* wait_list = nullptr;
    cl_event* event = nullptr;
    std::span<std::byte> read_back;  // where a read or map of a buffer puts its data; set by the call
    cl_mem buffer = nullptr;         // of a copy, the destination
    std::size_t offset = 0;          // of a plain write
    std::size_t bytes = 0;           // 0 for images and rectangles
    const void* written = nullptr;   // the data of a plain write
    cl_uint dimensions = 0;
    const std::size_t* global_size = nullptr;
    const std::size_t* local_size = nullptr;
};

// One entry of the dispatch table. It calls `Observer::enqueue(Enqueue&, forward)`, where `forward(event)`
// makes the real call with that event pointer and gives its status.
template <typename Observer, auto Entry, CommandType Type, typename Function>
struct EnqueueHook;

template <typename Observer, auto Entry, CommandType Type, typename Result, typename... Arguments>
struct EnqueueHook<Observer, Entry, Type, Result (*)(Arguments...)> {
    using Tuple = std::tuple<Arguments...>;
    static constexpr bool maps = std::is_pointer_v<Result>;
    // Every call ends with the wait list and the event, and a map then has its status.
    static constexpr std::size_t event_index = sizeof...(Arguments) - (maps ? 2 : 1);

    template <typename Call>
    static constexpr bool is = std::is_same_v<Result (*)(Arguments...), Call>;

    static void describe_extent(const Tuple& arguments, Enqueue& command) {
        if constexpr (is<cl_api_clEnqueueNDRangeKernel>) {
            command.dimensions = std::get<2>(arguments);
            command.global_size = std::get<4>(arguments);
            command.local_size = std::get<5>(arguments);
        } else if constexpr (is<cl_api_clEnqueueWriteBuffer>) {
            command.offset = std::get<3>(arguments);
            command.bytes = std::get<4>(arguments);
            command.written = std::get<5>(arguments);
        } else if constexpr (is<cl_api_clEnqueueReadBuffer>) {
            command.bytes = std::get<4>(arguments);
        } else if constexpr (is<cl_api_clEnqueueCopyBuffer> || is<cl_api_clEnqueueFillBuffer> ||
                             is<cl_api_clEnqueueMapBuffer>) {
            command.bytes = std::get<5>(arguments);
        }
        if constexpr (Type != CommandType::kernel && Type != CommandType::marker) {
            command.buffer = std::get<(Type == CommandType::copy ? 2 : 1)>(arguments);
        }
    }

    static Enqueue describe(const Tuple& arguments) {
        Enqueue command{.type = Type,
                        .queue = std::get<0>(arguments),
                        .wait_count = std::get<event_index - 2>(arguments),
                        .wait_list = std::get<event_index - 1>(arguments),
                        .event = std::get<event_index>(arguments)};
        if constexpr (Type == CommandType::kernel) {
            command.kernel = std::get<1>(arguments);
        } else if constexpr (Type == CommandType::read || Type == CommandType::write || maps) {
            command.blocking = std::get<2>(arguments) != CL_FALSE;
        }
        describe_extent(arguments, command);
        return command;
    }

    static Result call(Arguments... given) {
        Tuple arguments{given...};
        Enqueue command = describe(arguments);
        if constexpr (maps) {
            void* mapped = nullptr;
            cl_int real_status = CL_SUCCESS;
            cl_int* status_out = std::exchange(std::get<cl_int*>(arguments), &real_status);
            const cl_int status = Observer::enqueue(command, [&](cl_event* event) {
                std::get<event_index>(arguments) = event;
                mapped = std::apply(next().*Entry, arguments);
                if constexpr (is<cl_api_clEnqueueMapBuffer>) {
                    if ((std::get<3>(arguments) & CL_MAP_READ) != 0) {
                        command.read_back = {static_cast<std::byte*>(mapped), std::get<5>(arguments)};
                    }
                }
                return real_status;
            });
            if (status_out != nullptr) {
                *status_out = status;
            }
            return mapped;
        } else {
            return Observer::enqueue(command, [&](cl_event* event) {
                std::get<event_index>(arguments) = event;
                if constexpr (is<cl_api_clEnqueueReadBuffer>) {
                    command.read_back = {static_cast<std::byte*>(std::get<5>(arguments)),
                                         std::get<4>(arguments)};
                }
                return std::apply(next().*Entry, arguments);
            });
        }
    }
};

template <typename Observer, CommandType Type, auto... Entries>
void observe(cl_icd_dispatch& table) {
    ((table.*Entries =
          &EnqueueHook<Observer, Entries, Type, std::remove_reference_t<decltype(table.*Entries)>>::call),
     ...);
}

// Sends kernels, markers and all commands on buffers and images through `Observer::enqueue`.
template <typename Observer>
void observe_enqueues(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    using enum CommandType;
    observe<Observer, kernel, &Table::clEnqueueNDRangeKernel, &Table::clEnqueueTask>(table);
    observe<Observer, read, &Table::clEnqueueReadBuffer, &Table::clEnqueueReadBufferRect,
            &Table::clEnqueueReadImage>(table);
    observe<Observer, write, &Table::clEnqueueWriteBuffer, &Table::clEnqueueWriteBufferRect,
            &Table::clEnqueueWriteImage>(table);
    observe<Observer, copy, &Table::clEnqueueCopyBuffer, &Table::clEnqueueCopyBufferRect,
            &Table::clEnqueueCopyImage, &Table::clEnqueueCopyImageToBuffer,
            &Table::clEnqueueCopyBufferToImage>(table);
    observe<Observer, fill, &Table::clEnqueueFillBuffer, &Table::clEnqueueFillImage>(table);
    observe<Observer, map, &Table::clEnqueueMapBuffer, &Table::clEnqueueMapImage,
            &Table::clEnqueueUnmapMemObject>(table);
    observe<Observer, marker, &Table::clEnqueueMarkerWithWaitList, &Table::clEnqueueBarrierWithWaitList>(
        table);
}

}  // namespace tickproof::layers
