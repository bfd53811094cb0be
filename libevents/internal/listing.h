/* The names in a directory, in order, without those that start with a dot. */
#pragma once

#include "libevents/internal/scope.h"

#include <dirent.h>
#include <string.h>

typedef struct {
	struct dirent **entries;
	int count; /* -1, with errno, if the directory cannot be read */
} DirectoryListing;

static inline int listing_shows(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static inline DirectoryListing listing_read(int directory, const char *path)
{
	DirectoryListing listing = { 0 };
	listing.count = scandirat(directory, path, &listing.entries, listing_shows, versionsort);
	return listing;
}

static inline const char *listing_name(const DirectoryListing *listing, int index)
{
	return listing->entries[index]->d_name;
}

/* The name that is `wanted` but for its letter case, or NULL. */
static inline const char *listing_find(const DirectoryListing *listing, const char *wanted)
{
	const char *found = NULL;
	for (int i = 0; i < listing->count; i++) {
		const char *name = listing_name(listing, i);
		if ((found ? strcmp : strcasecmp)(name, wanted) == 0)
			found = name;
	}
	return found;
}

static inline void release_listing(DirectoryListing *listing)
{
	for (int i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
}
