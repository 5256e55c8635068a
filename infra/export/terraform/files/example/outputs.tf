output "alarm_topic_arn" {
  description = "The SNS topic to which alarms go. Subscribe your on-call team to it."
  value       = module.coordinator.alarm_topic_arn
}
