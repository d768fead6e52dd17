// The names in a real manila.conf, so that a refusal does not call them misspelled.

const words = (text: string): string[] => text.trim().split(/\s+/)

/** Berth reads these, but each only in some sections. */
const USED = words(`
  admin_network_config_group automatic_share_server_cleanup backend_availability_zone backend_host default_share_type
  driver_handles_share_servers enabled_share_backends host network_api_class network_config_group
  network_plugin_ipv4_enabled network_plugin_ipv6_enabled neutron_net_id neutron_subnet_id share_backend_name
  share_driver soft_deleted_share_retention_time
  standalone_network_plugin_allowed_ip_ranges standalone_network_plugin_gateway
  standalone_network_plugin_mask standalone_network_plugin_mtu standalone_network_plugin_network_type
  standalone_network_plugin_segmentation_id storage_availability_zone unused_share_server_cleanup_interval
`)

/** Manila's general options, and those of the oslo libraries that share [DEFAULT] with them. */
const UNUSED = words(`
  admin_network_id admin_only_el_metadata admin_only_metadata admin_subnet_id api_paste_config api_rate_limit
  auth_strategy auth_url backdoor_port backdoor_socket capacity_weight_multiplier
  check_for_expired_shares_in_recycle_bin_interval check_for_expired_transfers check_hash cinder_volume_type
  cleanup_interval client_socket_timeout compute_api_class connect_share_server_to_tenant_network control_exchange
  data_access_wait_access_rules_timeout data_manager data_manager_backup_supported_share_protocols data_topic
  db_backend db_driver debug default_log_levels default_mount_point_prefix default_share_group_type
  delete_share_server_with_last_share driver_backup_continue_update_interval driver_restore_continue_update_interval
  driver_updatable_metadata driver_updatable_subnet_metadata drivers_private_storage_class
  enable_gathering_share_usage_size enable_new_services enable_periodic_hooks enable_post_hooks enable_pre_hooks
  enabled_share_protocols executor_thread_pool_size fatal_deprecations fatal_exception_format_errors filter_function
  goodness_function graceful_shutdown_timeout hook_drivers image_api_class instance_format instance_uuid_format
  interface_driver is_deferred_deletion_enabled is_gpfs_node limit_ssh_access log_config_append log_date_format
  log_dir log_file log_options log_rotate_interval log_rotate_interval_type log_rotation_type
  logging_context_format_string logging_debug_format_suffix logging_default_format_string logging_exception_prefix
  logging_user_identity_format manila_huawei_conf_file manila_service_keypair_name max_age max_gigabytes
  max_header_line max_logfile_count max_logfile_size_mb max_over_subscription_ratio max_share_server_size
  max_shares_per_share_server max_time_to_attach max_time_to_build_instance max_time_to_create_volume
  max_time_to_extend_volume memcached_servers message_reap_interval message_ttl monkey_patch monkey_patch_modules
  mount_tmp_location my_ip neutron_binding_profiles neutron_host_id neutron_physical_net_name neutron_port_id
  neutron_switch_id neutron_switch_info neutron_vnic_type num_shell_tries ovs_integration_bridge path_to_private_key
  path_to_public_key periodic_deferred_delete_interval periodic_fuzzy_delay periodic_hooks_interval periodic_interval
  pool_weight_multiplier project_id_regex protocol_access_mapping publish_errors rate_limit_burst
  rate_limit_except_level rate_limit_interval replica_state_update_interval replication_domain
  report_default_filter_function report_interval reservation_expire reserved_share_extend_percentage
  reserved_share_from_snapshot_percentage reserved_share_percentage response_validation
  restore_continue_update_interval rootwrap_config run_external_periodic_tasks
  server_migration_driver_continue_update_interval server_migration_extend_neutron_network service_down_time
  service_image_name service_net_name_or_ip set_zero_reserved_blocks share_api_class share_backup_name_template
  share_helpers share_manager share_mount_path share_mount_template share_name_template share_service_inithost_offload
  share_snapshot_name_template share_topic share_transfer_key_length share_transfer_salt_length share_unmount_template
  share_usage_size_update_interval share_volume_fstype smb_template_config_path
  ssh_conn_timeout ssh_max_pool_conn ssh_min_pool_conn state_path suppress_post_hooks_errors suppress_pre_hooks_errors
  tcp_keepalive tcp_keepalive_count tcp_keepalive_interval tcp_keepidle tenant_net_name_or_ip transfer_retention_time
  transport_url unmanage_remove_access_rules until_refresh update_shares_status_on_ensure use_forwarded_for
  use_journal use_json use_scheduler_creating_share_from_snapshot use_stderr use_syslog verbose volume_api_class
  volume_name_template volume_snapshot_name_template watch_log_file wsgi_default_pool_size wsgi_keep_alive
  wsgi_log_format
`)

/** The options of a vendor's driver, or of a part of Manila that Berth lacks, begin with one of these and `_`. */
const UNUSED_PREFIXES = words(`
  aiq as13000 backup cephfs container data_node dell emc flashblade ganesha glusterfs gpfs hdfs hitachi hpe3par
  hpealletra infinibox infinidat infortrend instorage lustre lvm macrosan maprfs migration netapp nexenta osapi
  powerflex powermax powerscale qnap quobyte quota rabbit rpc scheduler service_instance service_network syslog tegile
  unity va vast vnx winrm zadara zfs zfssa
`)

const SECTIONS = words(`
  barbican cinder coordination cors database glance healthcheck key_manager keystone_authtoken neutron nova profiler
  ssl
`)

/** Why a key that nothing reads is refused, if it is one of Manila's options. */
export function explainManilaOption(key: string): string | undefined {
  const cause = 'is a Manila option that Berth does not use'
  if (USED.includes(key)) return `${cause} in this section. Move it to where it applies, or remove it`
  const unused = UNUSED.includes(key) || UNUSED_PREFIXES.some((prefix) => key.startsWith(`${prefix}_`))
  return unused ? `${cause}. Remove it` : undefined
}

export function isManilaSection(name: string): boolean {
  return SECTIONS.includes(name) || name.startsWith('oslo_')
}
