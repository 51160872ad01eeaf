// A tiling record as the host declares it. It knows its own fields, from which the kernel's struct is generated.
#pragma once

#include <map>

#include "ascsim/numbers.h"
#include "graph/types.h"
#include "securec.h"

namespace optiling {
class TilingDef;
}

namespace ascsim {

// Told when a record is put at an address, so that the tiling's bytes can be shown by field.
inline void (*on_record_placed)(const optiling::TilingDef& record, const void* address) = nullptr;

struct TilingField {
    const char* name;
    DType dtype;
    size_t offset;
    size_t count;                 // 0 unless it is an array
    optiling::TilingDef* nested;  // if it is a record
};

template <class T>
constexpr DType field_type() {
    if constexpr (std::is_enum_v<T>) {
        return field_type<std::underlying_type_t<T>>();
    } else {
        return dtype_of<T>;
    }
}

using MakeRecord = std::unique_ptr<optiling::TilingDef> (*)();

// By the operator's type, which may end in `_` and a tiling key.
inline std::map<std::string, MakeRecord>& registered_records() {
    static std::map<std::string, MakeRecord> records;
    return records;
}

template <class Record>
bool register_record(const char* name) {
    registered_records().emplace(name,
                                 []() -> std::unique_ptr<optiling::TilingDef> { return std::make_unique<Record>(); });
    return true;
}

}  // namespace ascsim

namespace optiling {

// Each field is aligned to its own size. A record is aligned, and padded, to 8 bytes.
class TilingDef {
public:
    TilingDef() = default;
    virtual ~TilingDef() = default;

    TilingDef& operator=(const TilingDef& other) {
        memmove(data_, other.data_, size_);
        return *this;
    }

    size_t GetDataSize() const { return size_; }
    const char* GetTilingClassName() const { return name_; }

    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (data_ == own_.data()) memcpy_s(buffer, capacity, data_, size_);
        if (ascsim::on_record_placed) ascsim::on_record_placed(*this, buffer);
    }

    // From now on, its setters write there.
    void SetDataPtr(void* buffer) {
        move_to(static_cast<uint8_t*>(buffer));
        if (ascsim::on_record_placed) ascsim::on_record_placed(*this, buffer);
    }

    const std::vector<ascsim::TilingField>& ascsim_fields() const { return fields_; }
    virtual bool ascsim_is_of_library() const { return false; }

protected:
    template <class T>
    size_t ascsim_add(const char* name, size_t count = 0) {
        return add({name, ascsim::field_type<T>(), 0, count, nullptr}, sizeof(T), sizeof(T) * (count ? count : 1));
    }

    size_t ascsim_add(const char* name, TilingDef& nested) {
        return add({name, ascsim::DType::none, 0, 0, &nested}, 8, nested.size_);
    }

    void ascsim_finish(const char* name) {
        name_ = name;
        own_.resize(size_ = (size_ + 7) / 8 * 8);
        move_to(own_.data());
    }

    template <class T>
    T* ascsim_at(size_t offset) const {
        return reinterpret_cast<T*>(data_ + offset);
    }

private:
    size_t add(ascsim::TilingField field, size_t alignment, size_t bytes) {
        field.offset = (size_ + alignment - 1) / alignment * alignment;
        fields_.push_back(field);
        size_ = field.offset + bytes;
        return field.offset;
    }

    void move_to(uint8_t* data) {
        data_ = data;
        for (const auto& field : fields_) {
            if (field.nested) field.nested->move_to(data + field.offset);
        }
    }

    const char* name_ = "";
    std::vector<ascsim::TilingField> fields_;
    std::vector<uint8_t> own_;
    uint8_t* data_ = nullptr;
    size_t size_ = 0;
};

}  // namespace optiling

#define BEGIN_TILING_DATA_DEF(Name)                         \
    class Name : public ::optiling::TilingDef {             \
    public:                                                 \
        Name() { ascsim_finish(#Name); }                    \
        explicit Name(void* buffer) : Name() {              \
            if (buffer) SetDataPtr(buffer);                 \
        }                                                   \
        Name(const Name& other) : Name() { *this = other; } \
        Name& operator=(const Name&) = default;

// As in the original, a getter gives what was set, whatever has become of the buffer.
#define TILING_DATA_FIELD_DEF(Type, name)                                               \
    void set_##name(Type value) { *ascsim_at<Type>(name##_offset_) = name##_ = value; } \
    Type get_##name() const { return name##_; }                                         \
    Type name##_ = {};                                                                  \
    size_t name##_offset_ = ascsim_add<Type>(#name);

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                               \
    void set_##name(const Type* values) { memmove(get_##name(), values, (count) * sizeof(Type)); } \
    Type* get_##name() const { return ascsim_at<Type>(name##_offset_); }                           \
    size_t name##_offset_ = ascsim_add<Type>(#name, count);

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    Type name;                                   \
    size_t name##_offset_ = ascsim_add(#name, name);

// clang-format off
#define END_TILING_DATA_DEF };
// clang-format on

#define REGISTER_TILING_DATA_CLASS(type, Name) \
    [[maybe_unused]] static const bool ascsim_has_##type##_##Name = ::ascsim::register_record<Name>(#type);
