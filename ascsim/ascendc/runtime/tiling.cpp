// The main() of an operator's host. It describes its operators, or runs one's tiling, for operators/host_process.py.
#include <sys/time.h>

#include <exception>
#include <optional>

#include "channel.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "toolchain/slog.h"

namespace ascsim {

namespace {

gert::AscsimCall call_in_hand;
std::optional<Json> placed_record;

void tell(const char* what, const Json& object) {
    const std::string text = object.text();
    host_call({what, {}, text.data(), text.size()});
}

// The words and padded bytes of operators/contexts.py.
class Reader {
public:
    Reader() : words_(host_call({"context_words"})) { host_call({"context", {}, "", 0, words_.data()}); }

    uint64_t word() { return words_[next_++]; }

    // Null if there are none.
    char* bytes() {
        const size_t count = word(), start = next_;
        next_ += count;
        return count ? reinterpret_cast<char*>(&words_[start]) : nullptr;
    }

    void read(gert::Shape& shape) {
        for (size_t rank = word(); rank; --rank) shape.AppendDim(word());
    }

    void read(gert::Tensor& tensor) {
        tensor.SetDataType(ge::DataType(word()));
        tensor.SetStorageFormat(ge::Format(word()));
        tensor.SetOriginFormat(ge::Format(word()));
        read(tensor.MutableStorageShape());
        read(tensor.MutableOriginShape());
    }

    void read(gert::AscsimSide& side) {
        side.declared.resize(word());
        for (gert::AnchorInstanceInfo& instances : side.declared) {
            instances = {side.tensors.size(), word()};
            for (size_t i = 0; i < instances.count; ++i) read(side.tensors.emplace_back());
        }
    }

    void read(gert::AscsimCall& call) {
        call.node.type = bytes();
        call.node.name = bytes();
        call.compiled_json = bytes();
        call.compile_info = bytes();
        read(call.node.inputs);
        read(call.node.outputs);
        for (size_t i = 0; i < call.node.GetInputsNum(); ++i) call.node.inputs.tensors[i].ascsim_input = i;
        for (size_t count = word(); count; --count) call.node.attrs.ascsim_values.push_back(bytes());
        call.workspace_count = word();
        for (size_t i = 0; i < call.workspace_count; ++i) call.workspace_bytes[i] = word();
    }

private:
    std::vector<uint64_t> words_;
    size_t next_ = 0;
};

Json described(const optiling::TilingDef& record) {
    std::vector<Json> fields;
    for (const TilingField& field : record.ascsim_fields()) {
        Json& own = fields.emplace_back()
                        .set("name", field.name)
                        .set("offset", field.offset)
                        .set("shape", std::vector<size_t>(field.count > 0, field.count));
        field.nested ? own.set("record", described(*field.nested)) : own.set("dtype", int(field.dtype));
    }
    return Json()
        .set("name", record.GetTilingClassName())
        .set("bytes", record.GetDataSize())
        .set("is_of_library", record.ascsim_is_of_library())
        .set("fields", fields);
}

void note_record(const optiling::TilingDef& record, const void* address) {
    if (address == call_in_hand.data.GetData()) placed_record = described(record);
}

// An OpDef may name the tiling function itself.
Json defined_operators() {
    Json all;
    for (const auto& [type, make] : definitions()) {
        ops::OpDef definition = make();
        Implementation& own = implementations()[type];
        own.tiling = own.tiling ? own.tiling : definition.AICore().ascsim_tiling;
        for (const MoreConfig& more : more_configs()) {
            if (more.type == type) definition.AICore().AddConfig(more.chip, more.make());
        }
        const std::vector<int32_t> value_inputs(own.value_inputs.begin(), own.value_inputs.end());
        all.set(
            type,
            definition.ascsim_described().set("has_tiling", own.tiling != nullptr).set("value_inputs", value_inputs));
    }
    return all;
}

void describe() {
    Json records;
    for (const auto& [name, make] : registered_records()) records.set(name, described(*make()));
    tell("result", Json().set("operators", defined_operators()).set("records", records));
}

void tile() {
    gert::AscsimCall& call = call_in_hand;
    Reader reader;
    reader.read(call);
    defined_operators();
    on_record_placed = note_record;
    const Implementation& own = implementations()[call.node.type];
    if (own.parse && !call.compile_info && own.parse(call) != ge::GRAPH_SUCCESS) {
        return tell("result", Json().set("failed", "TilingParse"));
    }
    gert::TilingContext context(call);
    if (own.tiling(&context) != ge::GRAPH_SUCCESS) return tell("result", Json().set("failed", "tiling"));
    host_call({"data",
               {call.data.GetDataSize()},
               call.data.GetData(),
               std::min(call.data.GetDataSize(), call.data.GetCapacity())});
    const std::vector<size_t> workspaces(call.workspace_bytes, call.workspace_bytes + call.workspace_count);
    Json result = Json().set("key", call.key).set("blocks", call.blocks).set("workspaces", workspaces);
    tell("result", placed_record ? result.set("record", *placed_record) : result);
}

// Nothing catches an exception, so the stack is still that of the throw.
[[noreturn]] void report_exception() {
    try {
        if (std::current_exception()) std::rethrow_exception(std::current_exception());
    } catch (const std::exception& error) {
        log_at(DLOG_ERROR, "", 0, "exception: %s", error.what());
    } catch (...) {
    }
    send_fault(Fault::ABORT);
}

void report_endless_loop(int, siginfo_t*, void* context) { send_fault(Fault::ENDLESS, 0, position_in(context)); }

}  // namespace

void* values_of_input(int64_t input, size_t bytes) {
    static std::map<int64_t, void*> fetched;
    if (!fetched.count(input)) {
        void* values = host_call({"has_values", {uint64_t(input)}}) ? malloc(bytes + 1) : nullptr;
        if (values) host_call({"values", {uint64_t(input)}, "", 0, values});
        fetched[input] = values;
    }
    return fetched[input];
}

}  // namespace ascsim

int main(int count, char**) {
    std::set_terminate(ascsim::report_exception);
    ascsim::on_signal(SIGVTALRM, ascsim::report_endless_loop);
    const itimerval patience = {{}, {ascsim::PATIENCE_S, 0}};
    setitimer(ITIMER_VIRTUAL, &patience, nullptr);
    count > 1 ? ascsim::describe() : ascsim::tile();
}
