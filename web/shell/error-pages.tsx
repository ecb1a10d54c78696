import { Search, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRouteError } from 'react-router';
import { messageOf } from '../../domain/common/text';
import { Button, LinkButton } from '../ui/button';
import { PageTitle } from '../ui/page';
import { Empty } from '../ui/states';

export function MissingPage(): ReactNode {
  return (
    <Empty
      icon={Search}
      title="There is no such page"
      action={<LinkButton to="/today">Go to Today</LinkButton>}
    >
      <PageTitle>Not found</PageTitle>
    </Empty>
  );
}

export function BrokenPage(): ReactNode {
  return (
    <Empty
      icon={TriangleAlert}
      title="This page failed"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      {messageOf(useRouteError())}
    </Empty>
  );
}
