/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JVM's spellings of names, as a Java programmer writes them. The caller frees each result. */
#pragma once

#include "util/base/base.h"

/* "java.util.Map$Entry" for "java/util/Map$Entry". */
char *java_qualified_name(const char *internal);

/* "Map$Entry" for the same, and "long[][]" for "[[J". */
char *java_simple_name(const char *internal);

/* "long" for the descriptor "J", and "String[]" for "[Ljava/lang/String;". */
char *java_type_name(const char *descriptor);

/* "long, String" for the descriptor "(JLjava/lang/String;)V". */
char *java_parameters(const char *descriptor);

/* "java/util/Map.java" for that class and "Map.java"; empty if @file is NULL. */
char *java_source_path(const char *internal, const char *file);

/* Whether the class belongs to the JDK. */
bool java_is_library(const char *internal);
