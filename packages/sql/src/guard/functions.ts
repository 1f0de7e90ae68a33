/**
 * Postgres's functions that compute a value from their arguments, the clock or chance, and do nothing else. Left out
 * are those that wait, lock, signal, read files, settings or catalogs, move sequences, or run a query given as text.
 */
const BY_PURPOSE = {
  aggregates: `any_value array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp every max
    min mode percentile_cont percentile_disc range_agg range_intersect_agg regr_avgx regr_avgy regr_count regr_intercept
    regr_r2 regr_slope regr_sxx regr_sxy regr_syy stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance`,
  windows: "cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number",
  numbers: `abs acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cbrt ceil ceiling cos cosd cosh cot cotd
    degrees div erf erfc exp factorial floor gamma gcd lcm lgamma ln log log10 min_scale mod pg_size_pretty pi pow power radians random
    random_normal round scale sign sin sind sinh sqrt tan tand tanh trim_scale trunc width_bucket`,
  text: `ascii bit_length btrim casefold char_length character_length chr concat concat_ws format initcap is_normalized
    left length like like_escape lower lpad ltrim normalize notlike octet_length overlay parse_ident position quote_ident
    quote_literal quote_nullable regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace
    regexp_split_to_array regexp_split_to_table regexp_substr repeat replace reverse right rpad rtrim similar_to_escape
    split_part starts_with string_to_array string_to_table strpos substr substring to_ascii to_bin to_char to_hex
    to_number to_oct translate unicode_assigned unistr upper`,
  bytes: `bit_count convert convert_from convert_to crc32 crc32c decode encode get_bit get_byte md5 set_bit set_byte sha224
    sha256 sha384 sha512 hashtext gen_random_uuid uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7`,
  time: `age clock_timestamp date_add date_bin date_part date_subtract date_trunc extract isfinite justify_days
    justify_hours justify_interval make_date make_interval make_time make_timestamp make_timestamptz now overlaps
    statement_timestamp timeofday timezone to_date to_timestamp transaction_timestamp`,
  arrays: `array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
    array_prepend array_remove array_replace array_reverse array_sample array_shuffle array_sort array_to_string
    array_upper cardinality generate_series generate_subscripts num_nonnulls num_nulls trim_array unnest`,
  ranges: `datemultirange daterange int4multirange int4range int8multirange int8range isempty lower_inc lower_inf multirange
    nummultirange numrange range_merge tsmultirange tsrange tstzmultirange tstzrange upper_inc upper_inf`,
  json: `array_to_json row_to_json to_json to_jsonb jsonb_contained jsonb_contains jsonb_exists jsonb_exists_all
    jsonb_exists_any jsonb_concat jsonb_delete jsonb_delete_path jsonb_insert jsonb_path_exists jsonb_path_exists_tz
    jsonb_path_match jsonb_path_match_tz jsonb_path_query jsonb_path_query_array jsonb_path_query_array_tz
    jsonb_path_query_first jsonb_path_query_first_tz jsonb_path_query_tz jsonb_pretty jsonb_set jsonb_set_lax`,
  search: `array_to_tsvector numnode phraseto_tsquery plainto_tsquery querytree setweight strip to_tsquery to_tsvector
    ts_delete ts_filter ts_headline ts_rank ts_rank_cd tsquery_phrase tsvector_to_array websearch_to_tsquery`,
  xml: "xml_is_well_formed xml_is_well_formed_content xml_is_well_formed_document xmlagg xmlcomment xmlexists xmltext xpath xpath_exists",
  enums: "enum_first enum_last enum_range",
  networks: "abbrev broadcast family host hostmask inet_merge inet_same_family masklen netmask network set_masklen",
  shapes: `area bound_box box center circle diagonal diameter height isclosed ishorizontal isopen isparallel isperp isvertical
    line lseg npoints path pclose point polygon popen radius slope width`,
  casts: `bit bool bpchar bytea char cidr date float4 float8 inet int2 int4 int8 interval jsonb macaddr macaddr8 money
    name numeric oid text time timestamp timestamptz timetz uuid varbit varchar xid xml`,
};

/** Each of these exists as json_… and as jsonb_…. */
const JSON_TWINS = `agg agg_strict array_elements array_elements_text array_length build_array build_object each each_text
  extract_path extract_path_text object object_agg object_agg_strict object_agg_unique object_agg_unique_strict
  object_keys populate_record populate_recordset strip_nulls to_record to_recordset to_tsvector typeof`;

export const PURE_FUNCTIONS: ReadonlySet<string> = new Set([
  ...Object.values(BY_PURPOSE).flatMap((names) => names.split(/\s+/)),
  ...JSON_TWINS.split(/\s+/).flatMap((name) => [`json_${name}`, `jsonb_${name}`]),
]);
