import * as v from 'valibot'
import { filledText, flag, text, uuid } from '../../contract/neutron/values.ts'
import type { Segment } from '../../core/network/model.ts'
import {
  createSegment,
  deleteSegment,
  getSegment,
  listSegments,
  updateSegment,
} from '../../core/network/segments/segments.ts'
import { type Fields, searchable, standardFields, writable } from './fields.ts'
import { byNumber, exactly, narrowing } from './filters.ts'
import { physicalNetwork, segmentationId, wiringOf } from './provider.ts'
import type { ResourceType } from './resource.ts'

const fields = {
  ...standardFields<Segment>((segment) => segment),
  network_id: { show: (segment) => segment.networkId, create: uuid, required: true, ...searchable },
  name: { show: (segment) => segment.name, ...writable(v.nullable(text)), ...searchable },
  description: { show: (segment) => segment.description, ...writable(text), filter: exactly },
  network_type: { show: (segment) => segment.type, create: filledText, required: true, ...searchable },
  physical_network: { show: (segment) => segment.physicalNetwork, create: physicalNetwork, ...searchable },
  segmentation_id: {
    show: (segment) => segment.segmentationId,
    ...writable(segmentationId),
    filter: byNumber,
    sort: true,
  },
  // Berth's own. It is shown only where it is off, so a segment otherwise has just Neutron's fields.
  enable_dhcp: { show: (segment) => (segment.dhcp ? undefined : false), ...writable(flag) },
  // Clients may send a project, but a segment has none.
  project_id: { hidden: true, create: text },
  tenant_id: { hidden: true, create: text },
} satisfies Fields<Segment>

export const segmentResource: ResourceType<Segment, typeof fields> = {
  name: 'segment',
  collection: 'segments',
  fields,
  admin: true,
  idOf: (segment) => segment.id,
  list(ctx, query, walk) {
    const [id, name, networkId] = ['id', 'name', 'network_id'].map((key) => narrowing(query, key))
    return listSegments(ctx, { id, name, networkId }, walk)
  },
  get: (ctx, id) => getSegment(ctx, id),
  create: (ctx, body) =>
    createSegment(ctx, {
      ...wiringOf(body.network_type, body.physical_network, body.segmentation_id),
      networkId: body.network_id,
      name: body.name,
      description: body.description ?? '',
      dhcp: body.enable_dhcp,
    }),
  update: (ctx, id, { name, description, enable_dhcp: dhcp, segmentation_id: segmentationId }, revision) =>
    updateSegment(ctx, id, { name, description, dhcp, segmentationId }, revision),
  remove: deleteSegment,
}
