#include "tools/debuginfo/dwarf_handle.h"

#include <gelf.h>
#include <libdeflate.h>
#include <zstd.h>

enum {
	COMPRESS_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	MOST_COMPRESSION = 1024,
};

/*
 * The sections to hide from libdw. The link to a dwz file is among them, since libdw would follow
 * it without checking the build.
 */
static bool is_unused(const char *name)
{
	static const char *const unused[] = {
		".debug_loc",	   ".debug_loclists",	".debug_macro",
		".debug_macinfo",  ".debug_frame",	".debug_aranges",
		".debug_pubnames", ".gnu_debugaltlink", NULL,
	};
	return g_strv_contains(unused, name);
}

static bool decompress(uint32_t method, const void *packed, size_t packed_size, void *bytes,
		       size_t size)
{
	if (method == COMPRESS_ZSTD)
		return ZSTD_decompress(bytes, size, packed, packed_size) == size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool done = inflater && method == ELFCOMPRESS_ZLIB &&
		    libdeflate_zlib_decompress(inflater, packed, packed_size, bytes, size, NULL) ==
			    LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return done;
}

static bool replace_bytes(Elf_Scn *section, const void *bytes, size_t size)
{
	/* Which of the two libdw reads depends on its version. */
	Elf_Data *data = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);
	if (!data || !raw)
		return false;
	data->d_buf = raw->d_buf = (void *)bytes;
	data->d_size = raw->d_size = size;
	data->d_type = raw->d_type = ELF_T_BYTE;
	return true;
}

static bool unpack(DwarfHandle *handle, Elf_Scn *section, GElf_Shdr *header)
{
	GElf_Chdr packing;
	Elf_Data *data = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);
	if (!data || !raw || !gelf_getchdr(section, &packing) ||
	    packing.ch_size / MOST_COMPRESSION > raw->d_size)
		return false;
	size_t skipped = gelf_fsize(handle->elf, ELF_T_CHDR, 1, EV_CURRENT);
	void *bytes = g_try_malloc(packing.ch_size);
	handle->buffers = g_slist_prepend(handle->buffers, bytes);
	if (!bytes || !decompress(packing.ch_type, (char *)raw->d_buf + skipped,
				  raw->d_size - skipped, bytes, packing.ch_size))
		return false;
	header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return replace_bytes(section, bytes, packing.ch_size);
}

static void prepare_sections(DwarfHandle *handle, const ElfFile *file)
{
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < count; i++) {
		GElf_Shdr header;
		Elf_Scn *section = elf_getscn(handle->elf, i);
		if (!gelf_getshdr(section, &header))
			continue;
		if (is_unused(sections[i].name) ||
		    ((header.sh_flags & SHF_COMPRESSED) && !unpack(handle, section, &header)))
			header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
}

bool dwarf_handle_open_elf(DwarfHandle *handle, const ElfFile *file)
{
	const ImageInfo *info = elf_file_info(file);
	elf_version(EV_CURRENT);
	/* From the descriptor, libdw learns where to look for .dwo files. */
	if (elf_file_fd(file) >= 0 && info->embedded_offset == 0) {
		handle->elf = elf_begin(elf_file_fd(file), ELF_C_READ_MMAP_PRIVATE, NULL);
	} else {
		GBytes *bytes = elf_file_read_bytes(file, 0, info->size);
		size_t size = 0;
		void *copy = bytes ? g_bytes_unref_to_data(bytes, &size) : NULL;
		handle->buffers = g_slist_prepend(handle->buffers, copy);
		handle->elf = elf_memory(copy, size);
	}
	if (handle->elf)
		prepare_sections(handle, file);
	return handle->elf != NULL;
}

bool dwarf_handle_open(DwarfHandle *handle, const ElfFile *file)
{
	if (dwarf_handle_open_elf(handle, file))
		handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
	return handle->dwarf != NULL;
}

/* An ELF with a table of names and the sections, each of which has one byte for now. */
static GByteArray *make_elf(const DwarfSection *sections, size_t count)
{
	Elf64_Ehdr header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					   ELFDATA2LSB, EV_CURRENT },
			      .e_type = ET_REL,
			      .e_version = EV_CURRENT,
			      .e_shoff = sizeof header,
			      .e_ehsize = sizeof header,
			      .e_shentsize = sizeof(Elf64_Shdr),
			      .e_shnum = count + 2,
			      .e_shstrndx = count + 1 };
	g_autofree Elf64_Shdr *table = g_new0(Elf64_Shdr, header.e_shnum);
	size_t table_size = header.e_shnum * sizeof *table;
	g_autoptr(GString) names = g_string_new_len("", 1);
	for (size_t i = 0; i < count; i++) {
		table[i + 1] = (Elf64_Shdr){ .sh_name = names->len,
					     .sh_type = SHT_PROGBITS,
					     .sh_size = 1 };
		g_string_append_c(g_string_append(names, sections[i].name), '\0');
	}
	table[header.e_shstrndx] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
						 .sh_offset = sizeof header + table_size,
						 .sh_size = names->len };
	GByteArray *elf = g_byte_array_append(g_byte_array_new(), (void *)&header, sizeof header);
	g_byte_array_append(elf, (void *)table, table_size);
	return g_byte_array_append(elf, (void *)names->str, names->len);
}

bool dwarf_handle_open_sections(DwarfHandle *handle, const DwarfSection *sections, size_t count)
{
	GByteArray *elf = make_elf(sections, count);
	handle->elf = elf_memory((char *)elf->data, elf->len);
	handle->buffers = g_slist_prepend(handle->buffers, g_byte_array_free(elf, FALSE));
	for (size_t i = 0; i < count; i++)
		if (!replace_bytes(elf_getscn(handle->elf, i + 1), sections[i].bytes.at,
				   cursor_left(&sections[i].bytes)))
			return false;
	handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
	return handle->dwarf != NULL;
}

Cursor dwarf_handle_section(const DwarfHandle *handle, const char *name)
{
	size_t names = 0;
	elf_getshdrstrndx(handle->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(handle->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
		    g_strcmp0(elf_strptr(handle->elf, names, header.sh_name), name) != 0)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		if (data && data->d_buf)
			return cursor_over(data->d_buf, data->d_size);
	}
	return cursor_over(NULL, 0);
}

void dwarf_handle_close(DwarfHandle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	g_slist_free_full(handle->buffers, g_free);
	*handle = (DwarfHandle){ 0 };
}
