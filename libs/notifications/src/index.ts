export { Channels, type NotificationOptions } from './channels/channels.js';
export {
  type Channel,
  CHANNELS,
  type ChannelView,
  type NotificationChanges,
  type NotificationsView,
  type Timing,
  TIMINGS,
  type Topic,
} from './model.js';
export { Notifier } from './notifier.js';
export { changeNotifications, readNotifications } from './settings.js';
